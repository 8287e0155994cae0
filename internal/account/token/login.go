package token

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"dibs/internal/sale"
)

const (
	// keysAge is how old the keys may get before a token has them fetched again.
	keysAge = 5 * time.Minute
	// fetchGap keeps made-up key ids from causing more than four fetches a minute.
	fetchGap     = 15 * time.Second
	fetchTimeout = 3 * time.Second
	maxKeySet    = 1 << 20
	// maxUnknown bounds the tokens with an unknown key id that are remembered.
	maxUnknown = 100_000
)

var (
	errNoKeys = sale.Refuse(sale.CodeUnavailable, "token.noKeys")
	errNewKey = sale.Refuse(sale.CodeUnavailable, "token.newKey")
)

// Login is a shop's own sign-in service, which publishes its keys as a JWKS.
type Login struct {
	url, issuer, audience string
	log                   *slog.Logger

	// unknownSince says when each token with an unknown key id was first seen, by its hash.
	unknownSince *otter.Cache[[sha256.Size]byte, time.Time]

	keys atomic.Pointer[keySet]
	// fetching is held during a fetch, and guards triedAt.
	fetching sync.Mutex
	triedAt  time.Time
}

// NewLogin accepts the tokens of an issuer for an audience, by the keys at an address.
func NewLogin(address, issuer, audience string, log *slog.Logger) *Login {
	return &Login{
		url: address, issuer: issuer, audience: audience, log: log,
		unknownSince: otter.Must(&otter.Options[[sha256.Size]byte, time.Time]{MaximumSize: maxUnknown}),
	}
}

type keySet struct {
	keyfunc.Keyfunc
	// fetchedAt is no later than the start of the fetch.
	fetchedAt time.Time
}

// Refresh fetches the keys unless that was just tried, and waits for a fetch that is under way.
func (l *Login) Refresh(now time.Time) {
	l.fetching.Lock()
	defer l.fetching.Unlock()
	l.refreshLocked(now)
}

// refreshInBackground starts a fetch unless one is under way.
func (l *Login) refreshInBackground(now time.Time) {
	if !l.fetching.TryLock() {
		return
	}
	go func() {
		defer l.fetching.Unlock()
		l.refreshLocked(now)
	}()
}

// refreshLocked does the work of both. If it fails, the keys from before stay in use.
func (l *Login) refreshLocked(now time.Time) {
	if now.Sub(l.triedAt) < fetchGap {
		return
	}
	l.triedAt = now
	keys, err := l.fetch()
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the URL may hold a secret
	}
	if err != nil {
		l.log.Warn("cannot fetch the keys at --jwks-url", "error", err)
		return
	}
	l.keys.Store(&keySet{keys, now})
}

func (l *Login) key(token *jwt.Token, now time.Time) (any, error) {
	if keys := l.keys.Load(); keys != nil {
		if now.Sub(keys.fetchedAt) > keysAge {
			l.refreshInBackground(now)
		}
		if key, err := keys.keyFor(token); !errors.Is(err, jwkset.ErrKeyNotFound) {
			return key, err
		}
	}
	return l.unknownKey(token, now)
}

// unknownKey looks for a token's key in a fresh set. Only a set that is newer than the token proves the key wrong.
// Until there is one the buyer is told to try again, since a 401 would sign them out.
func (l *Login) unknownKey(token *jwt.Token, now time.Time) (any, error) {
	firstSeen, _ := l.unknownSince.SetIfAbsent(sha256.Sum256([]byte(token.Raw)), now)
	// After a rotation a whole crowd has the new key id. All of them wait for the one fetch.
	l.Refresh(now)
	keys := l.keys.Load()
	if keys == nil {
		return nil, errNoKeys
	}
	key, err := keys.keyFor(token)
	if errors.Is(err, jwkset.ErrKeyNotFound) && keys.fetchedAt.Before(firstSeen) {
		return nil, errNewKey
	}
	return key, err
}

func (l *Login) fetch() (keyfunc.Keyfunc, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.url, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d", resp.StatusCode)
	}
	var set jwkset.JWKSMarshal
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxKeySet)).Decode(&set); err != nil {
		return nil, fmt.Errorf("it is not a JWKS of up to 1 MiB: %w", err)
	}
	return signingKeys(ctx, set)
}
