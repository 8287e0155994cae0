package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// visitors is how many buyers are in the middle of their visits at once.
const visitors = 64

// visits measures all that one buyer asks of a node, from a new connection to a won order.
func (b *bench) visits(ctx context.Context) error {
	released, err := b.released(ctx)
	if err != nil {
		return err
	}
	visiting := func(name string, version *bench, secure bool) *subject {
		return &subject{name: name, run: func() (sample, error) { return version.measureVisits(ctx, secure) }}
	}
	subjects := []*subject{
		visiting("Visits over HTTP, the last release", released, false),
		visiting("Visits over HTTP", b, false),
		visiting("Visits over HTTPS, the last release", released, true),
		visiting("Visits over HTTPS", b, true),
	}
	if err := b.alternate(subjects...); err != nil {
		return err
	}
	for _, s := range subjects {
		report(s.name+": the node's processor time for each", "%.0f µs", s.count)
	}
	atMost("That time against the last release's, over HTTP", subjects[1].count/subjects[0].count, 0.6)
	atMost("The same over HTTPS", subjects[3].count/subjects[2].count, 0.8)
	return nil
}

// measureVisits counts the node's microseconds of processor time for a visit.
func (b *bench) measureVisits(ctx context.Context, secure bool) (sample, error) {
	dir, err := b.folder()
	if err != nil {
		return sample{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	n, err := b.startNode(ctx, dir)
	if err != nil {
		return sample{}, err
	}
	defer n.Stop()
	if err := n.open(ctx, plenty, "", ""); err != nil {
		return sample{}, err
	}
	site := site{url: n.URL}
	if site.assets, err = linkedAssets(ctx, n); err != nil {
		return sample{}, err
	}
	server := n.Server
	if secure {
		n.Stop()
		if server, site.roots, err = rig.ServeTLS(ctx, dir, b.dibs, "serve", "--data", n.data); err != nil {
			return sample{}, err
		}
		defer server.Stop()
		site.url = server.URL
	}

	timeBefore, errBefore := server.ProcessorTime()
	l, err := site.visitFor(ctx, time.Duration(b.Seconds)*time.Second)
	timeAfter, errAfter := server.ProcessorTime()
	if err := errors.Join(err, errBefore, errAfter); err != nil {
		return sample{}, err
	}
	result, err := sampleOf(l, server)
	result.count = float64((timeAfter - timeBefore).Microseconds()) / float64(l.Answers)
	return result, err
}

// linkedAssets returns the paths that a browser would fetch for the page.
func linkedAssets(ctx context.Context, n *node) (paths []string, err error) {
	page, err := n.api.Do(ctx, client.Request{Method: http.MethodGet, Path: "/s/" + saleID})
	link := regexp.MustCompile(`(?:src|href)="(assets/[^"]+)"`)
	for _, match := range link.FindAllStringSubmatch(string(page.Body), -1) {
		paths = append(paths, "/s/"+match[1])
	}
	return paths, err
}

// site is a node as browsers see it.
type site struct {
	url    string
	assets []string
	roots  *x509.CertPool
}

func (s site) visitFor(ctx context.Context, length time.Duration) (load, error) {
	began := time.Now()
	var failed atomic.Bool
	times := make([][]int64, visitors)
	errs := make([]error, visitors)
	var wg sync.WaitGroup
	for n := range visitors {
		wg.Go(func() {
			for time.Since(began) < length && !failed.Load() {
				arrived := time.Now()
				if errs[n] = s.visit(ctx); errs[n] != nil {
					failed.Store(true)
				}
				times[n] = append(times[n], time.Since(arrived).Microseconds())
			}
		})
	}
	wg.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(times...)))
	return load{
		Answers: int64(len(all)), Micros: time.Since(began).Microseconds(),
		P50: all[len(all)/2], P99: all[len(all)*99/100],
	}, errors.Join(errs...)
}

// visit is a buyer who has nothing cached, and no TLS session to resume.
func (s site) visit(ctx context.Context) error {
	who, err := newBuyer()
	if err != nil {
		return err
	}
	browser := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: s.roots}, ForceAttemptHTTP2: true}
	defer browser.CloseIdleConnections()
	salePath := "/v1/sales/" + saleID
	var requests []client.Request
	for _, path := range slices.Concat([]string{"/s/" + saleID}, s.assets, []string{"/v1/time", salePath + "/status"}) {
		requests = append(requests, client.Request{Method: http.MethodGet, Path: path})
	}
	requests = append(requests, client.Request{Method: http.MethodGet, Path: salePath + "/me", Bearer: who.token})
	for _, r := range requests {
		if err := s.fetch(ctx, browser, r, http.StatusOK); err != nil {
			return err
		}
	}
	return s.fetch(ctx, browser, who.claim(), http.StatusCreated)
}

func (s site) fetch(ctx context.Context, browser *http.Transport, r client.Request, want int) error {
	req, err := http.NewRequestWithContext(ctx, r.Method, s.url+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return err
	}
	req.Header = browserHeaders.Clone()
	if r.Bearer != "" {
		req.Header.Set("Authorization", "Bearer "+r.Bearer)
	}
	if r.Key != "" {
		req.Header.Set("Idempotency-Key", r.Key)
	}
	resp, err := browser.RoundTrip(req)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode != want {
		err = fmt.Errorf("%s gives %s", r.Path, resp.Status)
	}
	return errors.Join(err, resp.Body.Close())
}
