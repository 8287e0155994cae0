package rig

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// Proxy is a Toxiproxy in this process, which stands for a bad network in front of one server.
type Proxy struct {
	*toxiproxy.Proxy
	// URL is the server's address by way of the proxy.
	URL url.URL
}

// NewProxy starts a proxy that at first does no harm. Stop cuts it off, and Start mends it.
func NewProxy(server url.URL) (*Proxy, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{Proxy: toxiproxy.NewProxy(host, "rig", address, server.Host), URL: server}
	p.URL.Host = address
	return p, p.Start()
}

// Harm adds a toxic of a registered type to what flows "upstream" or "downstream".
func (p *Proxy) Harm(stream, kind string, attributes toxics.Toxic) error {
	description, err := json.Marshal(struct {
		Stream     string       `json:"stream"`
		Type       string       `json:"type"`
		Attributes toxics.Toxic `json:"attributes"`
	}{stream, kind, attributes})
	if err == nil {
		_, err = p.Toxics.AddToxicJson(strings.NewReader(string(description)))
	}
	return err
}

// Delay adds to each round trip.
func (p *Proxy) Delay(d time.Duration) error {
	return p.Harm("downstream", "latency", &toxics.LatencyToxic{Latency: d.Milliseconds()})
}

// Silence swallows all that is sent, and closes nothing.
func (p *Proxy) Silence() error { return p.Harm("upstream", "timeout", &toxics.TimeoutToxic{}) }

// Deafen lets requests through, and swallows their answers.
func (p *Proxy) Deafen() error { return p.Harm("downstream", "timeout", &toxics.TimeoutToxic{}) }

// Heal removes the toxics.
func (p *Proxy) Heal() { p.Toxics.ResetToxics(context.Background()) }
