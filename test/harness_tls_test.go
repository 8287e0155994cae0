package test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"testing"

	"dibs/test/rig"
)

// selfSigned writes a certificate for loopback, which is its own authority, and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	certFile, keyFile, err := rig.SelfSigned(t.TempDir())
	rig.Need(t, err)
	return certFile, keyFile
}

// secure is a client that trusts a certificate, and finds every name at one address.
func secure(t *testing.T, certificate []byte, address string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: rig.Patience}
}

func fetch(t *testing.T, c *http.Client, url string) []byte {
	t.Helper()
	resp, err := c.Get(url)
	rig.Need(t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s gives %s, %v", url, resp.Status, err)
	}
	return body
}
