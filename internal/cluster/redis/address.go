package redis

import (
	"crypto/x509"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/redis/rueidis"
)

// Address says how to reach a Redis: alone, through Sentinel, or as a Cluster.
type Address struct{ parsed rueidis.ClientOption }

// ParseAddress reads a URL. Its errors never repeat it, because of the password.
func ParseAddress(address string) (Address, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	var option rueidis.ClientOption
	if err == nil {
		option, err = rueidis.ParseURL(u.String())
	}
	if err != nil || (u.Scheme != "redis" && u.Scheme != "rediss") || u.Hostname() == "" || u.Fragment != "" || u.ForceQuery {
		return Address{}, errors.New("must look like redis://:password@host:6379/0 or rediss://…, with any / ? # or % in the password written as %2F %3F %23 or %25")
	}
	query := u.Query()
	for name := range query {
		if !slices.Contains([]string{"addr", "master_set", "sentinel_password", "tls-ca"}, name) {
			return Address{}, errors.New("takes only addr, master_set, sentinel_password and tls-ca after the ?; remove any other")
		}
	}
	if option.TLSConfig != nil {
		option.TLSConfig.ServerName = "" // each server of a cluster is checked by its own name
	}
	if query.Has("tls-ca") {
		pem, err := os.ReadFile(query.Get("tls-ca")) //nolint:gosec // the operator's own path
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(pem) || option.TLSConfig == nil {
			return Address{}, errors.New("needs rediss:// and a readable PEM certificate for tls-ca")
		}
		option.TLSConfig.RootCAs = roots
	}
	option.Dialer.Timeout, option.ConnWriteTimeout = callTimeout, silence
	// A script that is sent again may run twice, and the node has a better way out.
	option.DisableRetry, option.DisableCache, option.PipelineMultiplex = true, true, -1
	option.Sentinel.Password, option.Sentinel.TLSConfig, option.Sentinel.Dialer = query.Get("sentinel_password"), option.TLSConfig, option.Dialer
	return Address{option}, nil
}

func (a Address) option() rueidis.ClientOption {
	a.parsed.InitAddress = slices.Clone(a.parsed.InitAddress) // the client sorts it
	return a.parsed
}
