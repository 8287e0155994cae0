package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"dibs/internal/account/token"
	"dibs/internal/sale"
	"dibs/internal/settings"
)

// OIDCSettings name an OpenID provider, and Dibs as its client.
type OIDCSettings struct {
	Issuer       string `json:"issuer"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"-"`
	// BuyerClaim is the claim of the ID token that becomes the buyer's id.
	BuyerClaim string `json:"buyer_claim"`
}

// Secrets implements settings.Values.
func (s *OIDCSettings) Secrets() []*string { return []*string{&s.ClientSecret} }

// Peer implements settings.Values.
func (s *OIDCSettings) Peer() string { return s.Issuer + " " + s.ClientID }

// Clean implements settings.Values. Providers show the address of their metadata, so that counts for the issuer.
func (s *OIDCSettings) Clean() error {
	s.Issuer = strings.TrimSuffix(s.Issuer, "/.well-known/openid-configuration")
	s.BuyerClaim = cmp.Or(s.BuyerClaim, "sub")
	return errors.Join(
		settings.CheckServiceURL("oidc-issuer", s.Issuer),
		sale.CheckLabel("oidc-client-id", s.ClientID),
		sale.CheckLabel("oidc-buyer-claim", s.BuyerClaim),
	)
}

// discoveryLife is how long a provider's metadata is used. It is short, so that buyers are not sent to one that is down.
const discoveryLife = 30 * time.Second

// openID speaks the code flow, with PKCE.
type openID struct {
	connection *settings.Connection[OIDCSettings]
	client     *http.Client

	discovering singleflight.Group
	known       atomic.Pointer[discovery]
}

type discovery struct {
	OIDCSettings
	at       time.Time
	endpoint oauth2.Endpoint
	// hasGroupScope says that the provider tells groups only when it is asked to.
	hasGroupScope bool
	verifier      *oidc.IDTokenVerifier
}

func (o *openID) isSetUp() bool { return o.connection.Ready() }

// discover reads the provider's metadata, once for all who wait.
func (o *openID) discover() (*discovery, error) {
	current, _ := o.connection.Get()
	if known := o.known.Load(); known != nil && known.OIDCSettings == current && time.Since(known.at) < discoveryLife {
		return known, nil
	}
	found, err, _ := o.discovering.Do(current.Peer(), func() (any, error) { return o.readMetadata(current) })
	return found.(*discovery), err
}

func (o *openID) readMetadata(current OIDCSettings) (*discovery, error) {
	p, err := oidc.NewProvider(oidc.ClientContext(context.Background(), o.client), current.Issuer)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Scopes []string `json:"scopes_supported"`
		Logins []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := p.Claims(&metadata); err != nil {
		return nil, err
	}
	found := &discovery{
		OIDCSettings: current, at: time.Now(), endpoint: p.Endpoint(),
		hasGroupScope: slices.Contains(metadata.Scopes, "groups"),
		verifier:      p.Verifier(&oidc.Config{ClientID: current.ClientID}),
	}
	// Left to itself the library tries both styles, and the second attempt would replay the code.
	found.endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if current.ClientSecret == "" || slices.Contains(metadata.Logins, "client_secret_post") {
		found.endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	o.known.Store(found)
	return found, nil
}

func (d *discovery) config(callback string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: d.ClientID, ClientSecret: d.ClientSecret, Endpoint: d.endpoint, RedirectURL: callback,
		Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}
}

func (o *openID) loginURL(_ context.Context, t trip) (string, error) {
	d, err := o.discover()
	if err != nil {
		return "", err
	}
	config := d.config(t.callback)
	if t.wantsGroups && d.hasGroupScope {
		config.Scopes = append(config.Scopes, "groups") // A client that may not ask for it would be refused.
	}
	return config.AuthCodeURL(t.state, oidc.Nonce(t.nonce), oauth2.S256ChallengeOption(t.verifier)), nil
}

var errNotVouched = sale.Refuse(sale.CodeUnauthorized, "signin.notVouched")

func (o *openID) person(ctx context.Context, t trip, query url.Values) (person, error) {
	if query.Has("error") {
		return person{}, sale.Refuse(sale.CodeUnauthorized, "signin.declined")
	}
	d, err := o.discover()
	if err != nil {
		return person{}, err
	}
	if query.Get("code") == "" || (query.Has("iss") && query.Get("iss") != d.Issuer) {
		return person{}, errNotVouched
	}
	ctx = oidc.ClientContext(ctx, o.client)
	tokens, err := d.config(t.callback).Exchange(ctx, query.Get("code"), oauth2.VerifierOption(t.verifier))
	if errorCodeOf(err) == "invalid_grant" {
		return person{}, errNotVouched
	}
	if err != nil {
		return person{}, withoutBody(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	idToken, err := d.verifier.Verify(ctx, raw)
	if lacksKeys(err) {
		return person{}, errors.New("its signing keys could not be fetched")
	}
	if err != nil || !same(idToken.Nonce, t.nonce) {
		return person{}, errNotVouched
	}
	var claims map[string]json.RawMessage
	if err := idToken.Claims(&claims); err != nil {
		return person{}, errNotVouched
	}
	return d.personOf(claims)
}

// lacksKeys tells a provider's outage from a bad token. The library has no type for that error, and does not wrap its cause.
func lacksKeys(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys")
}

func errorCodeOf(err error) string {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return answer.ErrorCode
	}
	return ""
}

// google vouches for a domain in the claim hd alone. Anybody can make a personal account with an address elsewhere.
const google = "https://accounts.google.com"

func (s OIDCSettings) personOf(claims map[string]json.RawMessage) (p person, err error) {
	text := func(name string) string {
		var value token.ID
		_ = json.Unmarshal(claims[name], &value) // A claim of another type counts as missing.
		return string(value)
	}
	if party := text("azp"); party != "" && party != s.ClientID {
		return p, errNotVouched
	}
	if isVerified := strings.Trim(string(claims["email_verified"]), `"`) == "true"; isVerified {
		p.address, _ = sale.ParseAddress("email", text("email"))
		p.domain = sale.DomainOf(p.address)
	}
	if json.Unmarshal(claims["groups"], &p.groups) != nil {
		p.groups = nil
	}
	if s.Issuer == google {
		p.domain = strings.ToLower(text("hd"))
	}
	if s.BuyerClaim != "email" {
		p.id = text(s.BuyerClaim)
		return p, nil
	}
	if p.address == "" {
		return p, sale.Refuse(sale.CodeUnauthorized, "signin.unverified")
	}
	p.id = p.address
	p.isAddress = true
	return p, nil
}

// test offers a code that does not exist. A provider that knows the client then finds fault with the code alone.
func (o *openID) test(ctx context.Context, callback string) error {
	current, _ := o.connection.Get()
	d, err := o.readMetadata(current)
	if err != nil {
		return err
	}
	verifier := oauth2.VerifierOption(oauth2.GenerateVerifier())
	_, err = d.config(callback).Exchange(oidc.ClientContext(ctx, o.client), "connection-test", verifier)
	switch errorCodeOf(err) {
	case "invalid_grant":
		return nil
	case "invalid_client", "unauthorized_client":
		return sale.Refuse(sale.CodeUnavailable, "connection.wrongClient", sale.Text("reason", errorCodeOf(err)))
	}
	return withoutBody(err)
}

// withoutBody keeps a provider's own text out of the log, since that may repeat the client's secret.
func withoutBody(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("its token endpoint answered %d %s", answer.Response.StatusCode, answer.ErrorCode)
	}
	return err
}
