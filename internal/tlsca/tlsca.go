// Package tlsca loads the certificate authorities that the tls-ca option of a server's address names.
package tlsca

import (
	"crypto/x509"
	"errors"
	"os"
)

// Load reads a PEM file, which must hold at least one certificate.
func Load(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path) //nolint:gosec // the operator's own path
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("the file holds no PEM certificate")
	}
	return roots, nil
}
