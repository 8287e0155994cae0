package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"dibs/internal/feed"
	"dibs/internal/sale"
)

const (
	postTimeout = 15 * time.Second
	maxReply    = 64 << 10
	maxReason   = 200
)

var errForbidden = errors.New("link-local, multicast and cloud metadata addresses are refused")

// metadata lists where clouds serve a machine's credentials outside the link-local ranges.
var metadata = []netip.Addr{netip.MustParseAddr("100.100.100.200"), netip.MustParseAddr("fd00:ec2::254")}

// forbidden allows loopback and private addresses, which is where a shop's receiver often is.
func forbidden(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	return ip.IsLinkLocalUnicast() || ip.IsMulticast() || slices.Contains(metadata, ip)
}

func checkURL(address string) error {
	u, err := sale.ParseURL("url", address)
	if err != nil {
		return err
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil && forbidden(ip) {
		return sale.RefuseField("url", "field.unusable", sale.Text("reason", errForbidden.Error()))
	}
	return nil
}

// checkDial sees the address that a name resolved to, just before each connection.
func checkDial(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || forbidden(target.Addr()) {
		return errForbidden
	}
	return nil
}

func newClient() *http.Client {
	return &http.Client{
		Timeout:       postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// No proxy, which would connect in our place and so escape the check.
		Transport: &http.Transport{
			DialContext:            (&net.Dialer{Control: checkDial, Timeout: postTimeout}).DialContext,
			TLSHandshakeTimeout:    postTimeout,
			MaxIdleConnsPerHost:    feed.AtOnce,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxReply,
			DisableCompression:     true,
		},
	}
}

// post makes one attempt.
func (d *Dispatcher) post(ctx context.Context, to Webhook, event sale.Event) feed.Attempt {
	req, err := d.request(ctx, to, event)
	if err != nil {
		return feed.Attempt{Err: err, Away: true}
	}
	resp, err := d.client.Do(req)
	if err != nil {
		return feed.Attempt{Err: withoutURL(err), Away: true}
	}
	defer func() { _ = resp.Body.Close() }()
	_, _ = io.CopyN(io.Discard, resp.Body, maxReply) // The connection can then be used again.
	if resp.StatusCode/100 == 2 {
		return feed.Attempt{}
	}
	seconds, _ := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32)
	return feed.Attempt{
		Err:        fmt.Errorf("the receiver answered %d", resp.StatusCode),
		Away:       resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusBadGateway,
		Gone:       resp.StatusCode == http.StatusGone,
		RetryAfter: time.Duration(seconds) * time.Second,
	}
}

// withoutURL shortens the error of a request, and leaves out the URL, which may hold a secret.
func withoutURL(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if failure.Timeout() {
		return fmt.Errorf("no answer within %v", postTimeout)
	}
	// It may repeat the receiver's bytes.
	quoted := strconv.QuoteToASCII(failure.Err.Error())
	return errors.New(quoted[1:min(len(quoted)-1, maxReason)])
}

func (d *Dispatcher) request(ctx context.Context, to Webhook, event sale.Event) (*http.Request, error) {
	body, err := d.Encode(event)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(to.Secret)
	if err != nil {
		return nil, err
	}
	// The receiver compares the timestamp with its own clock, so it is this machine's and not the ledger's.
	now := time.Now()
	id := strconv.FormatInt(event.Number, 10)
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the stored address is damaged")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Dibs")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, nil
}
