package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"dibs/internal/app"
	"dibs/internal/tools/client"
	"dibs/test/rig"
)

// login is a shop's sign-in service. It is down until it has published a key.
type login struct {
	*cluster
	keys    atomic.Pointer[jwkset.JWKSMarshal]
	fetches atomic.Int64
}

func startLogin(t *testing.T) *login {
	l := new(login)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.fetches.Add(1); l.keys.Load() == nil {
			refuse(w, r)
		} else {
			_ = json.NewEncoder(w).Encode(l.keys.Load())
		}
	}))
	t.Cleanup(server.Close)
	l.cluster = start(t, setup{configure: func(cfg *app.Config) {
		cfg.Access = app.Access{JWKSURL: server.URL, JWTIssuer: "https://login.example", JWTAudience: "dibs"}
	}})
	l.open(1000)
	return l
}

// publish replaces the keys, and lets the node's pause between fetches pass.
func (l *login) publish(id string, public any) {
	jwk, err := jwkset.NewJWKFromKey(public, jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id}})
	rig.Need(l.t, err)
	l.keys.Store(&jwkset.JWKSMarshal{Keys: []jwkset.JWKMarshal{{KTY: "of the future", KID: "unknown"}, jwk.Marshal()}})
	l.clock.advance(15 * time.Second)
}

// claimAs signs a token. Each change is a claim's name and its value, or nil to leave it out.
func (l *login) claimAs(method jwt.SigningMethod, id string, key any, changes jwt.MapClaims) client.Request {
	claims := jwt.MapClaims{"sub": rand.Text(), "iss": "https://login.example", "aud": []string{"shop", "dibs"}, "exp": l.clock.Now().Add(time.Hour).Unix()}
	for name, value := range changes {
		if claims[name] = value; value == nil {
			delete(claims, name)
		}
	}
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = id
	text, err := token.SignedString(key)
	if err != nil {
		panic(err)
	}
	return claimWith(text)
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Need(t, err)
	return key
}

func TestOnlyTheLoginsOwnTokensPass(t *testing.T) {
	l := startLogin(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	rig.Need(t, err)
	with := func(changes jwt.MapClaims) client.Request {
		return l.claimAs(jwt.SigningMethodRS256, "k1", key, changes)
	}
	l.expect("503 unavailable", l.do(with(nil)))
	l.publish("k1", &key.PublicKey)

	const refused = "401 unauthorized"
	l.refuses([]badInput{
		{with(jwt.MapClaims{"iss": "https://other.example"}), refused, "--jwt-issuer"},
		{with(jwt.MapClaims{"aud": "shop"}), refused, "--jwt-audience"},
		{with(jwt.MapClaims{"aud": nil}), refused, "aud"},
		{with(jwt.MapClaims{"iss": nil}), refused, "iss"},
		{with(jwt.MapClaims{"exp": nil}), refused, "no exp"},
		{l.claimAs(jwt.SigningMethodES256, "k1", newKey(t), nil), refused, "not signed"},
		{l.claimAs(jwt.SigningMethodHS256, "k1", x509.MarshalPKCS1PublicKey(&key.PublicKey), nil), refused, "not signed"},
		{l.claimAs(jwt.SigningMethodNone, "k1", jwt.UnsafeAllowNoneSignatureType, nil), refused, "not signed"},
	})
	brief := with(jwt.MapClaims{"exp": l.clock.Now().Unix() + 1})
	l.expect("201 won", l.do(brief))
	l.clock.advance(time.Second)
	l.expect(refused, l.do(brief))
}

func TestKeysRotateWithFewFetches(t *testing.T) {
	l := startLogin(t)
	old, next := newKey(t), newKey(t)
	l.publish("old", &old.PublicKey)
	verified := l.claimAs(jwt.SigningMethodES256, "old", old, nil)
	l.expect("201 won", l.do(verified))

	l.publish("next", &next.PublicKey)
	before := l.fetches.Load()
	l.expectAll(tally{"won": 100}, together(100, func(int) client.Reply { return l.insist(l.claimAs(jwt.SigningMethodES256, "next", next, nil)) }))
	for range 60 {
		l.clock.advance(time.Second)
		l.expect("401 unauthorized", l.do(l.claimAs(jwt.SigningMethodES256, rand.Text(), next, nil)))
	}
	if got := l.fetches.Load() - before; got != 5 {
		t.Errorf("a rotation and a minute of unknown key ids took %d fetches, want 1 and 4", got)
	}

	// With its key gone, a token passes only because it is not verified again.
	l.expect("200 won", l.do(verified))
	l.clock.advance(5 * time.Minute)
	l.expect("401 unauthorized", l.do(verified))

	// The keys outlive an outage of the login.
	l.keys.Store(nil)
	l.clock.advance(10 * time.Minute)
	l.expect("401 unauthorized", l.do(verified))
	l.expect("201 won", l.do(l.claimAs(jwt.SigningMethodES256, "next", next, nil)))
}

func TestOnlyNamedOriginsMayCallAndNeverTheOperatorRoutes(t *testing.T) {
	const shop = "https://shop.example"
	c := start(t, setup{configure: func(cfg *app.Config) { cfg.CORSOrigin = []string{"https://Shop.example:443/"} }})
	c.open(1)
	preflight := func(path string) client.Request {
		return client.Request{Method: http.MethodOptions, Path: path, Header: http.Header{
			"Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"authorization,idempotency-key,prefer"},
		}}
	}
	for _, tc := range []struct {
		request       client.Request
		origin, allow string
	}{
		{preflight("/v1/sales/drop/claims"), shop, shop},
		{claimBy("ann"), shop, shop},
		{claimBy("bob"), shop, shop},
		{preflight("/v1/sales/drop/claims"), "https://other.example", ""},
		{preflight("/v1/admin/sales"), shop, ""},
	} {
		if tc.request.Header == nil {
			tc.request.Header = http.Header{}
		}
		tc.request.Header.Set("Origin", tc.origin)
		if got := c.do(tc.request).Header.Get("Access-Control-Allow-Origin"); got != tc.allow {
			t.Errorf("%s %s from %s allows %q", tc.request.Method, tc.request.Path, tc.origin, got)
		}
	}
	stops(t, "with no path", "serve", "--listen", "127.0.0.1:0", "DIBS_CORS_ORIGIN=https://shop.example/cart")
	stops(t, "give all three", "serve", "--listen", "127.0.0.1:0", "DIBS_JWT_ISSUER=https://login.example")
}
