package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const consolePath = "/admin/sales/" + saleID

// console measures what a live view costs a rush, and how its pages fare on a large sale.
func (b *bench) console(ctx context.Context) error {
	crowd, err := b.fullCrowd()
	if err != nil {
		return err
	}
	rush := func(name string, watched bool) *subject {
		return &subject{name: name, run: func() (sample, error) {
			return b.onNewNode(ctx, func(n *node) (sample, error) {
				browser, err := n.signIn()
				err = errors.Join(err, n.open(ctx, plenty, "", ""))
				if err != nil {
					return sample{}, err
				}
				over, stop := context.WithCancel(ctx)
				watching := make(chan error, 1)
				go func() {
					var err error
					for ; watched && err == nil && over.Err() == nil; time.Sleep(time.Second) {
						_, err = visit(browser, n.URL+consolePath+"/live")
					}
					watching <- err
				}()
				result, err := b.orders(ctx, n, crowd)
				stop()
				return result, errors.Join(err, <-watching)
			})
		}}
	}
	alone, watched := rush("Orders", false), rush("Orders, with a live view open", true)
	if err := b.alternate(alone, watched); err != nil {
		return err
	}
	atLeast("Orders with a live view against without", watched.rate/alone.rate, 0.95)

	// Both nodes are asked in turn, so that they meet the same machine.
	var nodes [2]*node
	var browsers [2]*http.Client
	var sold [2]int64
	for i := range nodes {
		dir, err := b.folder()
		if err == nil {
			nodes[i], err = b.startNode(ctx, dir)
		}
		if err != nil {
			return err
		}
		defer nodes[i].Stop()
		if err := nodes[i].open(ctx, plenty, `"currency": "CNY",`, ""); err != nil {
			return err
		}
		if i == 0 {
			_, err = b.arrive(ctx, nodes[i].URL, 10_000, 1, func() {})
		} else {
			_, err = b.sellUpTo(ctx, nodes[i], b.Stored)
		}
		browser, signInErr := nodes[i].signIn()
		count, soldErr := nodes[i].sold(ctx)
		browsers[i], sold[i] = browser, count
		if errors.Join(err, signInErr, soldErr) != nil {
			return errors.Join(err, signInErr, soldErr)
		}
	}
	worst := 0.0
	for _, path := range []string{"/admin", "/admin/history", consolePath, consolePath + "/live", consolePath + "/lists", consolePath + "/edit", consolePath + "/refunds", consolePath + "/find?q=x"} {
		var times [2][]float64
		for n := range 400 {
			took, err := visit(browsers[n%2], nodes[n%2].URL+path)
			if err != nil {
				return err
			}
			times[n%2] = append(times[n%2], took.Seconds())
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		worst = max(worst, median(times[1])/median(times[0]))
	}
	atMost(fmt.Sprintf("The worst of eight pages with %d orders, in time against %d", sold[1], sold[0]), worst, 2)
	return nil
}

// signIn follows the set-up link that a new node has printed.
func (n *node) signIn() (*http.Client, error) {
	pattern := regexp.MustCompile(`http\S+ticket=\w+`)
	for tries := 0; tries < 100 && !pattern.MatchString(n.Log()); tries++ {
		time.Sleep(20 * time.Millisecond)
	}
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	resp, err := browser.PostForm(pattern.FindString(n.Log()), url.Values{"name": {"bench"}, "password": {"a long password"}})
	if err != nil {
		return nil, err
	}
	return browser, resp.Body.Close()
}

func visit(browser *http.Client, address string) (time.Duration, error) {
	began := time.Now()
	resp, err := browser.Get(address)
	if err != nil {
		return 0, err
	}
	defer func() { _ = resp.Body.Close() }()
	_, err = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode != http.StatusOK || resp.Request.URL.String() != address {
		return 0, fmt.Errorf("%s gives %s at %s", address, resp.Status, resp.Request.URL)
	}
	return time.Since(began), err
}
