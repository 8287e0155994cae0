package rig

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/oauth2-proxy/mockoidc"
)

// OpenIDProvider is a mockoidc in this process. It signs somebody in at once: the one whom VisitAs names, or else the
// next queued user.
type OpenIDProvider struct {
	*mockoidc.MockOIDC
	// KeysAreDown fails the requests for its signing keys alone.
	KeysAreDown atomic.Bool
	address     string
	// turn is held for each request, since mockoidc does not guard its sessions.
	turn sync.Mutex
}

// Account is an ordinary one, with a verified address at example.edu.
func Account(name string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: name, Email: name + "@example.edu", EmailVerified: true}
}

// OpenID starts a provider.
func OpenID() (*OpenIDProvider, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	mock, err := mockoidc.NewServer(nil)
	if err != nil {
		return nil, err
	}
	p := &OpenIDProvider{MockOIDC: mock, address: address}
	if err := mock.AddMiddleware(p.inTurn); err != nil {
		return nil, err
	}
	return p, p.Start()
}

// Issuer is the provider's direct address. Through a proxy, the issuer has the proxy's host.
func (p *OpenIDProvider) Issuer() string { return "http://" + p.address + mockoidc.IssuerBase }

func (p *OpenIDProvider) inTurn(endpoint http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The body is read first, so that one which a bad network holds up keeps nobody else waiting.
		if err := r.ParseForm(); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if p.KeysAreDown.Load() && r.URL.Path == mockoidc.JWKSEndpoint {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		p.turn.Lock()
		defer p.turn.Unlock()
		p.Server.Addr = r.Host // mockoidc makes its issuer and its endpoints from this.
		if name := r.Form.Get(LoginHint); name != "" {
			p.UserQueue = &mockoidc.UserQueue{Queue: []mockoidc.User{Account(name)}}
		}
		endpoint.ServeHTTP(w, r)
	})
}

// Start runs the provider again after Stop.
func (p *OpenIDProvider) Start() error {
	listener, err := net.Listen("tcp", p.address)
	if err != nil {
		return err
	}
	p.turn.Lock()
	defer p.turn.Unlock()
	p.Server = nil
	return p.MockOIDC.Start(listener, nil)
}

// Stop closes its port and its connections.
func (p *OpenIDProvider) Stop() { _ = p.Server.Close() }
