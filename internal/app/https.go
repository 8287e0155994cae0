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
	halfAPair := (h.TLSCert == "") != (h.TLSKey == "")
	twoSources := h.TLSCert != "" && h.Domain != ""
	acmeWithoutDomain := h.ACMEURL != "" && h.Domain == ""
	switch {
	case halfAPair, twoSources, acmeWithoutDomain:
		return nil, errors.New("for HTTPS give either --tls-cert and --tls-key, or --domain")
	case h.Domain != "":
		return h.fromACME(st)
	case h.TLSCert != "":
		return h.fromFiles()
	}
	return nil, nil
}

func (h HTTPS) fromACME(st Storage) (*tls.Config, error) {
	if strings.ContainsAny(h.Domain, ":/* ") || !strings.Contains(h.Domain, ".") {
		return nil, errors.New("--domain must be a bare name, such as dibs.example.org")
	}
	manager := &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(h.Domain),
		Cache:      autocert.DirCache(filepath.Join(st.Data, "certificates")),
		Client:     &acme.Client{DirectoryURL: h.ACMEURL},
	}
	return manager.TLSConfig(), nil
}

func (h HTTPS) fromFiles() (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(h.TLSCert, h.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	files := &certificateFiles{certPath: h.TLSCert, keyPath: h.TLSKey, current: &first, readAt: time.Now()}
	return &tls.Config{GetCertificate: files.get}, nil
}

// certificateFiles is a certificate that is read again every minute, so that a renewal needs no restart.
type certificateFiles struct {
	certPath, keyPath string

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

func (c *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > time.Minute {
		c.readAt = time.Now()
		// Halfway through a renewal the files do not match, and the old certificate stays.
		if renewed, err := tls.LoadX509KeyPair(c.certPath, c.keyPath); err == nil {
			c.current = &renewed
		}
	}
	return c.current, nil
}
