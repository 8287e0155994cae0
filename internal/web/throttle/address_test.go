package throttle

import (
	"crypto/tls"
	"net/http"
	"net/netip"
	"testing"
)

func TestIsHTTPS(t *testing.T) {
	const proxy, stranger = "10.0.0.7:4000", "192.0.2.1:4000"
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	for _, tc := range []struct {
		peer, forwarded string
		overTLS, want   bool
	}{
		{peer: proxy, forwarded: "https", want: true},
		{peer: proxy, forwarded: "HTTPS , http", want: true},
		{peer: proxy, forwarded: "http", overTLS: true},
		{peer: proxy, overTLS: true, want: true},
		{peer: proxy},
		{peer: stranger, forwarded: "https"},
		{peer: stranger, forwarded: "http", overTLS: true, want: true},
	} {
		r := &http.Request{RemoteAddr: tc.peer, Header: http.Header{"X-Forwarded-Proto": {tc.forwarded}}}
		if tc.overTLS {
			r.TLS = new(tls.ConnectionState)
		}
		if got := proxies.IsHTTPS(r); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
}
