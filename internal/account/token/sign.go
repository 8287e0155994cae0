package token

import (
	"time"

	"github.com/golang-jwt/jwt/v5"

	"dibs/internal/sale"
)

const (
	// signedInFor is the life of a token from a sale's sign-in. A guest cannot sign in again, so theirs is longer.
	signedInFor = 30 * 24 * time.Hour
	guestFor    = 366 * 24 * time.Hour
)

// Sign makes an HS256 token for a buyer.
func Sign(secret, buyer string, expires time.Time, groups ...string) (string, error) {
	return sign([]byte(secret), sale.Identity{Buyer: buyer, Groups: Groups(groups)}, expires)
}

// Issue makes the token of a buyer who has signed in to a sale.
func (v *Verifier) Issue(who sale.Identity) (string, error) {
	if who.Scope.Way == sale.WayGuest {
		return sign(v.secret, who, v.now().Add(guestFor))
	}
	return sign(v.secret, who, v.now().Add(signedInFor))
}

func sign(secret []byte, who sale.Identity, expires time.Time) (string, error) {
	if err := sale.CheckBuyer("buyer", who.Buyer); err != nil {
		return "", err
	}
	c := &claims{RegisteredClaims: jwt.RegisteredClaims{Subject: who.Buyer, ExpiresAt: jwt.NewNumericDate(expires)}}
	c.Groups = groupList(who.Groups)
	if who.Scope != (sale.TokenScope{}) {
		c.Sale = new(formatScope(who.Scope))
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(secret)
}
