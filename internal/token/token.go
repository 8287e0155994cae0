// Package token signs and verifies the JSON Web Tokens that name buyers.
package token

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"dibs/internal/sale"
)

// issuerSkew is how far ahead a shop's clock may be without its fresh tokens being refused.
const issuerSkew = time.Minute

// Sign makes an HS256 token for a buyer.
func Sign(secret, buyer string, expires time.Time) (string, error) {
	if err := sale.CheckBuyer("buyer", buyer); err != nil {
		return "", err
	}
	claims := jwt.RegisteredClaims{Subject: buyer, ExpiresAt: jwt.NewNumericDate(expires)}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
}

// Verifier checks buyers' tokens.
type Verifier struct {
	parser *jwt.Parser
	key    jwt.Keyfunc
}

// NewVerifier accepts HS256 tokens signed with a secret, and unexpired by the clock now.
func NewVerifier(secret string, now func() time.Time) *Verifier {
	key := []byte(secret)
	return &Verifier{
		parser: jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithTimeFunc(now)),
		key:    func(*jwt.Token) (any, error) { return key, nil },
	}
}

type claims struct{ jwt.RegisteredClaims }

// GetNotBefore allows for skew here alone: the parser's own leeway would lengthen expiry too.
func (c *claims) GetNotBefore() (*jwt.NumericDate, error) {
	if c.NotBefore == nil {
		return nil, nil
	}
	return jwt.NewNumericDate(c.NotBefore.Add(-issuerSkew)), nil
}

// Buyer returns the buyer whom a token names, or a refusal that says what is wrong with it.
func (v *Verifier) Buyer(token string) (string, error) {
	var c claims
	if _, err := v.parser.ParseWithClaims(token, &c, v.key); err != nil {
		return "", refusal(err)
	}
	if err := sale.CheckBuyer("sub", c.Subject); err != nil {
		return "", sale.Errorf(sale.CodeUnauthorized, "The token's %s", err)
	}
	return c.Subject, nil
}

func refusal(err error) error {
	detail := "The token is not signed with this server's buyer secret and HS256."
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		detail = "The token is not a JSON Web Token with a text sub and a numeric exp."
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		detail = "The token has no exp. Give it one."
	case errors.Is(err, jwt.ErrTokenExpired):
		detail = "The token has expired. Get a new one."
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		detail = "The token's nbf is in the future. Check the clock of whatever signed it."
	}
	return &sale.Error{Code: sale.CodeUnauthorized, Detail: detail}
}
