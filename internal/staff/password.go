package staff

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"

	"dibs/internal/sale"
)

const (
	minPassword, maxPassword = 10, 200
	// A hash takes 19 MiB, so few are made at a time, and the wait for one is bounded.
	hashesAtOnce = 2
	hashWait     = 5 * time.Second
)

// cost is OWASP's least for Argon2id.
var cost = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// hashNewPassword refuses a password of the wrong length.
func (a *Accounts) hashNewPassword(ctx context.Context, password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < minPassword || length > maxPassword {
		return "", sale.RefuseField("password", "field.length",
			sale.Int("least", minPassword), sale.Int("most", maxPassword))
	}
	end, err := a.beginHashing(ctx)
	if err != nil {
		return "", err
	}
	defer end()
	return argon2id.CreateHash(password, cost)
}

// checkPassword takes as long with no hash as with a wrong password.
func (a *Accounts) checkPassword(ctx context.Context, password, hash string) error {
	end, err := a.beginHashing(ctx)
	if err != nil {
		return err
	}
	defer end()
	if hash == "" {
		_, _ = argon2id.CreateHash(password, cost)
		return errPassword
	}
	if right, _ := argon2id.ComparePasswordAndHash(password, hash); !right {
		return errPassword
	}
	return nil
}

// beginHashing waits for room to make a hash. Call end when it is made.
func (a *Accounts) beginHashing(ctx context.Context) (end func(), err error) {
	select {
	case a.hashing <- struct{}{}:
		return func() { <-a.hashing }, nil
	case <-ctx.Done():
	case <-time.After(hashWait):
	}
	return nil, sale.ErrBusy
}
