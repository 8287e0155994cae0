package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"dibs/internal/sqldb"
)

// needlessOptions are libpq's for tuning. Dibs notices a silent server by itself, and wants only the primary.
var needlessOptions = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	"load_balance_hosts", "sslcompression", "gsslib", "gssdelegation",
}

// unsupportedOptions are libpq's for checks that pgx cannot make. To ignore one would be less safe than was asked.
var unsupportedOptions = []string{"sslcrl", "sslcrldir", "requirepeer"}

var tlsVersions = map[string]uint16{
	"TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13,
}

// configure reads an address as libpq does.
func configure(address *url.URL) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		// The error itself repeats the address.
		return nil, errOption(cmp.Or(errors.Unwrap(err), errors.New("libpq would not take it, or the port")))
	}
	if err := takeLibpqOptions(config); err != nil {
		return nil, errOption(err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, sqldb.ConnectWait)
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

func errOption(cause error) error {
	return fmt.Errorf("an option after the ? in --db is wrong (%w); correct it", cause)
}

// takeLibpqOptions handles those that pgx does not know, and would send to the server as settings.
func takeLibpqOptions(config *pgx.ConnConfig) error {
	params := config.RuntimeParams
	take := func(name string) string {
		defer delete(params, name)
		return params[name]
	}
	for _, name := range needlessOptions {
		take(name)
	}
	for _, name := range unsupportedOptions {
		if take(name) != "" {
			return fmt.Errorf("%s is not supported", name)
		}
	}
	if !slices.Contains([]string{"", "disable", "prefer"}, take("gssencmode")) {
		return errors.New("gssencmode may only be disable or prefer")
	}
	if name := take("fallback_application_name"); name != "" {
		params["application_name"] = cmp.Or(params["application_name"], name)
	}
	return errors.Join(
		limitTLS(config, take("ssl_min_protocol_version"), take("ssl_max_protocol_version")),
		useHostAddress(config, take("hostaddr")),
	)
}

func limitTLS(config *pgx.ConnConfig, least, most string) error {
	for _, name := range []string{least, most} {
		if name != "" && tlsVersions[name] == 0 {
			return errors.New("a version of TLS is written as TLSv1.2 or TLSv1.3")
		}
	}
	all := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		all = append(all, fallback.TLSConfig)
	}
	for _, one := range all {
		if one != nil {
			one.MinVersion = max(tlsVersions[least], tls.VersionTLS12)
			one.MaxVersion = tlsVersions[most]
		}
	}
	return nil
}

// useHostAddress connects to an IP address in place of the host, whose name is then only for its certificate.
func useHostAddress(config *pgx.ConnConfig, address string) error {
	if address == "" {
		return nil
	}
	_, err := netip.ParseAddr(address)
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); err != nil || network != "tcp" {
		return errors.New("hostaddr must be one IP address, beside the name of a host")
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	return nil
}
