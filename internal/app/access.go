package app

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"dibs/internal/sale"
	"dibs/internal/token"
)

// Access says whose tokens and whose pages a node accepts.
type Access struct {
	JWKSURL     string   `name:"jwks-url" placeholder:"URL" help:"Where the shop's login publishes its keys. Needs --jwt-issuer and --jwt-audience."`
	JWTIssuer   string   `name:"jwt-issuer" placeholder:"ISS" help:"The iss of that login's tokens."`
	JWTAudience string   `name:"jwt-audience" placeholder:"AUD" help:"The aud that those tokens must name."`
	CORSOrigin  []string `name:"cors-origin" placeholder:"ORIGIN" help:"Origins whose pages may call the public and buyer routes, such as https://shop.example, or *."`
}

// login returns the shop's own login, or nil.
func (a Access) login(log *slog.Logger) (*token.Login, error) {
	switch {
	case a.JWKSURL == "" && a.JWTIssuer == "" && a.JWTAudience == "":
		return nil, nil
	case a.JWKSURL == "" || a.JWTIssuer == "" || a.JWTAudience == "":
		return nil, errors.New("--jwks-url, --jwt-issuer and --jwt-audience go together; give all three")
	}
	if _, err := sale.ParseURL("--jwks-url", a.JWKSURL); err != nil {
		return nil, err
	}
	return &token.Login{URL: a.JWKSURL, Issuer: a.JWTIssuer, Audience: a.JWTAudience, Log: log}, nil
}

// origins returns the allowed origins as browsers write them.
func (a Access) origins() ([]string, error) {
	var origins []string
	for _, origin := range a.CORSOrigin {
		origin = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(origin), "/"))
		if origin != "*" {
			u, err := sale.ParseURL("--cors-origin", origin)
			if err != nil || origin != u.Scheme+"://"+u.Host {
				return nil, fmt.Errorf("--cors-origin %q is not an origin; write it like https://shop.example, with no path", origin)
			}
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		origins = append(origins, origin)
	}
	return origins, nil
}
