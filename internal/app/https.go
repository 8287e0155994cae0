package app

import (
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

// HTTPS says where a node's certificate comes from, if it has one.
type HTTPS struct {
	TLSCert string `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this certificate chain. It is read again every minute."`
	TLSKey  string `name:"tls-key" placeholder:"FILE" help:"That certificate's key."`
	Domain  string `placeholder:"NAME" help:"Serve HTTPS with a certificate from Let's Encrypt, and so accept its terms. Port 443 of this name must lead here."`
	ACMEURL string `name:"acme-url" placeholder:"URL" help:"The directory of another ACME authority, for --domain."`
}

// tls returns nil for plain HTTP.
func (h HTTPS) tls(st Storage) (*tls.Config, error) {
	switch {
	case (h.TLSCert == "") != (h.TLSKey == "") || (h.TLSCert != "" && h.Domain != "") || (h.ACMEURL != "" && h.Domain == ""):
		return nil, errors.New("for HTTPS give either --tls-cert and --tls-key, or --domain")
	case h.Domain != "":
		if strings.ContainsAny(h.Domain, ":/* ") || !strings.Contains(h.Domain, ".") {
			return nil, errors.New("--domain must be a bare name, such as dibs.example.org")
		}
		manager := &autocert.Manager{
			Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(h.Domain),
			Cache: autocert.DirCache(filepath.Join(st.Data, "certificates")), Client: &acme.Client{DirectoryURL: h.ACMEURL},
		}
		return manager.TLSConfig(), nil
	case h.TLSCert == "":
		return nil, nil
	}
	first, err := tls.LoadX509KeyPair(h.TLSCert, h.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	var mu sync.Mutex
	current, readAt := &first, time.Now()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(readAt) > time.Minute {
			readAt = time.Now()
			if renewed, err := tls.LoadX509KeyPair(h.TLSCert, h.TLSKey); err == nil { // it fails halfway through a renewal
				current = &renewed
			}
		}
		return current, nil
	}}, nil
}
