package token

import (
	"context"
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

	"dibs/internal/sale"
)

const (
	// keysAge is how old the keys may get before a token has them fetched again.
	keysAge = 5 * time.Minute
	// fetchGap keeps made-up key ids from causing more than four fetches a minute.
	fetchGap     = 15 * time.Second
	fetchTimeout = 3 * time.Second
	maxKeySet    = 1 << 20
)

var errNoKeys = sale.Refuse(sale.CodeUnavailable, "token.noKeys")

// Login is a shop's own sign-in service, which publishes its keys as a JWKS.
type Login struct {
	URL, Issuer, Audience string
	Log                   *slog.Logger

	keys atomic.Pointer[keySet]
	// fetching is held during a fetch, and guards triedAt.
	fetching sync.Mutex
	triedAt  time.Time
}

type keySet struct {
	keyfunc.Keyfunc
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
		l.Log.Warn("cannot fetch the keys at --jwks-url", "error", err)
		return
	}
	l.keys.Store(&keySet{keys, now})
}

func (l *Login) key(token *jwt.Token, now time.Time) (any, error) {
	if keys := l.keys.Load(); keys != nil {
		if now.Sub(keys.fetchedAt) > keysAge {
			l.refreshInBackground(now)
		}
		if key, err := keys.Keyfunc.Keyfunc(token); !errors.Is(err, jwkset.ErrKeyNotFound) {
			return key, err
		}
	}
	// After a rotation a whole crowd has the new key id. All of them wait for the one fetch.
	l.Refresh(now)
	if keys := l.keys.Load(); keys != nil {
		return keys.Keyfunc.Keyfunc(token)
	}
	return nil, errNoKeys
}

func (l *Login) fetch() (keyfunc.Keyfunc, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.URL, nil)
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

// signingKeys picks the keys of a set that can check a signature.
func signingKeys(ctx context.Context, set jwkset.JWKSMarshal) (keyfunc.Keyfunc, error) {
	usable := jwkset.NewMemoryStorage()
	count := 0
	for _, key := range set.Keys {
		// RFC 7517 asks that keys which are not understood be ignored.
		jwk, err := jwkset.NewJWKFromMarshal(key, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err != nil || key.USE == jwkset.UseEnc {
			continue
		}
		if err := usable.KeyWrite(ctx, jwk); err == nil {
			count++
		}
	}
	if count == 0 {
		return nil, errors.New("it has no public key for signatures")
	}
	return keyfunc.New(keyfunc.Options{Storage: usable})
}
