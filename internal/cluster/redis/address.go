package redis

import (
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
	errUnknownOption = errors.New("takes only addr, master_set, sentinel_password and tls-ca after the ?; " +
		"remove any other")
)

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
		if !slices.Contains([]string{"addr", "master_set", "sentinel_password", "tls-ca"}, name) {
			return Address{}, errUnknownOption
		}
	}
	if option.TLSConfig != nil {
		option.TLSConfig.ServerName = "" // each server of a cluster is checked by its own name
	}
	if query.Has("tls-ca") {
		roots, err := tlsca.Load(query.Get("tls-ca"))
		if err != nil || option.TLSConfig == nil {
			return Address{}, errors.New("needs rediss:// and a readable PEM certificate for tls-ca")
		}
		option.TLSConfig.RootCAs = roots
	}
	option.Dialer.Timeout = callTimeout
	option.ConnWriteTimeout = silence
	// A script that is sent again may run twice, and the node has a better way out.
	option.DisableRetry = true
	option.DisableCache = true
	option.PipelineMultiplex = -1 // one connection to each server
	option.Sentinel.Password = query.Get("sentinel_password")
	option.Sentinel.TLSConfig = option.TLSConfig
	option.Sentinel.Dialer = option.Dialer
	return Address{option}, nil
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
