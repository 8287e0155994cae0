package rehearse

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"dibs/internal/tools/client"
)

// rosterRows is how many buyers go into one upload.
const rosterRows = 50_000

func (r *rush) codeOf(n int) string { return r.codePrefix + strconv.Itoa(n) }

// enrol puts the crowd on the sale's roster, with codes that only this rehearsal knows.
func (r *rush) enrol(ctx context.Context) error {
	r.codePrefix = rand.Text()[:10]
	for first := 0; first < r.opts.Buyers; first += rosterRows {
		rows := []string{"buyer,code,group"}
		for n := first; n < min(first+rosterRows, r.opts.Buyers); n++ {
			rows = append(rows, buyerID(n)+","+r.codeOf(n)+","+strings.Join(r.groupsOf(n), ";"))
		}
		path := "/sales/" + r.sale + "/roster?header=yes"
		if _, err := client.Admin[struct{}](ctx, r.nodes[0], http.MethodPost, path, strings.Join(rows, "\n")); err != nil {
			return err
		}
	}
	return nil
}

// arrive does what a buyer's browser does before its first claim, on a connection of its own. It reports whether the
// buyer can claim.
func (r *rush) arrive(ctx context.Context, n int) bool {
	if !r.opts.Visits || r.buyers[n].token != "" {
		return true
	}
	if r.buyers[n].gaveUp {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, r.opts.Patience)
	defer cancel()
	browser := newBrowser(r.node().URL)
	defer browser.Close()
	token, err := r.visit(ctx, browser, n)
	if ctx.Err() != nil {
		r.noticeIfNodesAreDown()
	}
	r.noteVisit(n, token, err)
	return err == nil
}

func (r *rush) visit(ctx context.Context, browser *client.Client, n int) (token string, err error) {
	salePath := "/v1/sales/" + r.sale
	// The page has its script and its style in it.
	for _, path := range []string{"/s/" + r.sale, "/v1/time", salePath + "/status"} {
		request := client.Request{Method: http.MethodGet, Path: path, Header: http.Header{"Accept-Encoding": {"gzip"}}}
		if _, err := r.fetch(ctx, browser, request); err != nil {
			return "", err
		}
	}
	credentials := fmt.Sprintf(`{"buyer": %q, "code": %q}`, buyerID(n), r.codeOf(n))
	reply, err := r.fetch(ctx, browser, client.Request{Method: http.MethodPost, Path: salePath + "/sign-in", Body: credentials})
	if err != nil {
		return "", err
	}
	var signedIn struct{ Token string }
	if err := json.Unmarshal(reply.Body, &signedIn); err != nil {
		return "", err
	}
	_, err = r.fetch(ctx, browser, client.Request{Method: http.MethodGet, Path: salePath + "/me", Bearer: signedIn.Token})
	return signedIn.Token, err
}

// fetch repeats a request while the node asks for that, or does not answer.
func (r *rush) fetch(ctx context.Context, browser *client.Client, request client.Request) (client.Reply, error) {
	for ctx.Err() == nil && !r.nodesDown.Load() {
		reply, err := browser.Do(ctx, request)
		if err == nil && reply.Status == http.StatusOK {
			return reply, nil
		}
		if err == nil && !asksToRetry(reply.Status) {
			break
		}
		select {
		case <-time.After(retryAfter(reply)):
		case <-ctx.Done():
		}
	}
	return client.Reply{}, errors.New(request.Path + " gave no good answer")
}

// newBrowser has no connection yet, and no TLS session to resume.
func newBrowser(url string) *client.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if tcp, isTCP := conn.(*net.TCPConn); isTCP {
			_ = tcp.SetLinger(0) // Closed connections would otherwise use up this machine's ports.
		}
		return conn, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, ForceAttemptHTTP2: true}
	return &client.Client{URL: url, HTTP: &http.Client{Transport: transport}}
}
