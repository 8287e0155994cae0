// Package metrics shows a node to Prometheus.
package metrics

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"dibs/internal/cluster/health"
	"dibs/internal/engine"
	"dibs/internal/feed/webhook"
	"dibs/internal/sale"
)

// maxSales bounds the values of the label sale. Those that open last are shown, and no rehearsal.
const maxSales = 50

type collector struct {
	engine   *engine.Engine
	webhooks *webhook.Dispatcher
	parts    []*health.Part
}

// Handler serves a node's metrics.
func Handler(e *engine.Engine, webhooks *webhook.Dispatcher, parts []*health.Part) http.Handler {
	registry := prometheus.NewRegistry()
	prometheus.WrapRegistererWithPrefix("dibs_", registry).MustRegister(
		collector{e, webhooks, parts}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe leaves the metrics to be found as they are collected.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	put := func(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, float64(value))
	}
	one := map[bool]int64{true: 1}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	totals := &c.engine.Totals
	totals.Outcomes(func(outcome string, count int64) {
		put(counter, "claims_total", "Answers to claims.", count, prometheus.Labels{"outcome": outcome})
	})
	put(counter, "orders_total", "Orders that this node committed.", totals.Orders.Load(), nil)
	put(counter, "commits_total", "Batches that this node committed.", totals.Commits.Load(), nil)
	put(gauge, "queued_requests", "Requests that are queued, or waiting to be.", c.engine.Load(), nil)
	put(gauge, "ready", "Whether the node can sell.", one[c.engine.Ready() == nil], nil)
	for _, part := range c.parts {
		put(gauge, "part_up", "Whether a part that the node can do without works.", one[part.Failure() == nil], prometheus.Labels{"part": part.Name})
	}
	count, buckets := uint64(0), map[float64]uint64{}
	for i := range totals.Buckets {
		if count += totals.Buckets[i].Load(); i < len(engine.AnswerTimes) {
			buckets[engine.AnswerTimes[i].Seconds()] = count
		}
	}
	out <- prometheus.MustNewConstHistogram(prometheus.NewDesc("claim_seconds", "Time to answer a claim.", nil, nil), count, time.Duration(totals.Nanos.Load()).Seconds(), buckets)

	states := slices.DeleteFunc(c.engine.InMemory(), func(state sale.State) bool { return state.Sale.Rehearsal })
	slices.SortFunc(states, func(a, b sale.State) int { return b.Sale.OpensAt.Compare(a.Sale.OpensAt) })
	for _, state := range states[:min(len(states), maxSales)] {
		sum := state.Sum()
		for name, units := range map[string]int64{"available": sum.Available, "held": sum.Held, "confirmed": sum.Confirmed, "retired": sum.Retired} {
			put(gauge, "units", "A sale's units, as this node last saw them.", units, prometheus.Labels{"sale": state.Sale.ID, "state": name})
		}
		put(gauge, "line_waiting", "Entries that wait in a sale's line.", state.Line().Waiting(), prometheus.Labels{"sale": state.Sale.ID})
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if failing, err := c.webhooks.Failing(ctx); err == nil {
		put(gauge, "webhooks_failing", "Webhooks with an event that waits for another attempt.", int64(failing), nil)
	}
}
