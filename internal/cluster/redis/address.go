package redis

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/url"
	"slices"
	"strings"

	"dibs/internal/tlsca"

	"github.com/redis/rueidis"
)

var (
	errMalformedAddress = errors.New("must look like redis://:password@host:6379/0 or rediss://…, " +
		"with any / ? # or % in the password written as %2F %3F %23 or %25")
	errUnknownOption = errors.New("takes only addr, master_set, sentinel_password, tls-ca, tls-cert and tls-key " +
		"after the ?; remove any other")
	errAuthority   = errors.New("needs rediss:// and a readable PEM certificate for tls-ca")
	errCertificate = errors.New("needs rediss://, a readable PEM certificate for tls-cert, and its key for tls-key")
)

var knownOptions = []string{"addr", "master_set", "sentinel_password", "tls-ca", "tls-cert", "tls-key"}

// Address says how to reach a Redis: alone, through Sentinel, or as a Cluster.
type Address struct{ parsed rueidis.ClientOption }

// ParseAddress reads a URL. Its errors never repeat it, because of the password.
func ParseAddress(address string) (Address, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isRedisURL(u) {
		return Address{}, errMalformedAddress
	}
	option, err := rueidis.ParseURL(u.String())
	if err != nil {
		return Address{}, errMalformedAddress
	}
	query := u.Query()
	for name := range query {
		if !slices.Contains(knownOptions, name) {
			return Address{}, errUnknownOption
		}
	}
	if option.TLSConfig != nil {
		option.TLSConfig.ServerName = "" // each server of a cluster is checked by its own name
	}
	if err := cmp.Or(useAuthority(option.TLSConfig, query), useCertificate(option.TLSConfig, query)); err != nil {
		return Address{}, err
	}
	option.Dialer.Timeout = callTimeout
	option.ConnWriteTimeout = silence
	// A script that is sent again may run twice, and the node has a better way out.
	option.DisableRetry = true
	option.DisableCache = true
	option.ClientSetInfo = rueidis.DisableClientSetInfo // so that the ACL need not allow it
	option.PipelineMultiplex = -1                       // one connection to each server
	option.Sentinel.Password = query.Get("sentinel_password")
	option.Sentinel.TLSConfig = option.TLSConfig
	option.Sentinel.Dialer = option.Dialer
	return Address{option}, nil
}

func useAuthority(config *tls.Config, query url.Values) error {
	if !query.Has("tls-ca") {
		return nil
	}
	roots, err := tlsca.Load(query.Get("tls-ca"))
	if err != nil || config == nil {
		return errAuthority
	}
	config.RootCAs = roots
	return nil
}

// useCertificate reads the files again for each connection, so that a renewed certificate needs no restart.
func useCertificate(config *tls.Config, query url.Values) error {
	if !query.Has("tls-cert") && !query.Has("tls-key") {
		return nil
	}
	load := func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(query.Get("tls-cert"), query.Get("tls-key"))
		return &pair, err
	}
	if _, err := load(nil); err != nil || config == nil {
		return errCertificate
	}
	config.GetClientCertificate = load
	return nil
}

func isRedisURL(u *url.URL) bool {
	knownScheme := u.Scheme == "redis" || u.Scheme == "rediss"
	// A # or a bare ? is most likely part of a password that was not escaped.
	cutShort := u.Fragment != "" || u.ForceQuery
	return knownScheme && u.Hostname() != "" && !cutShort
}

func (a Address) option() rueidis.ClientOption {
	a.parsed.InitAddress = slices.Clone(a.parsed.InitAddress) // the client sorts it
	return a.parsed
}
