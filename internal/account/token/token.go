// Package token signs and verifies the JSON Web Tokens that name buyers.
package token

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"

	"dibs/internal/sale"
)

const (
	// issuerSkew is how far ahead a shop's clock may be without its fresh tokens being refused.
	issuerSkew = time.Minute
	// Up to maxVerified of a login's tokens are taken on trust for trustTime after their signature was checked.
	maxVerified = 100_000
	trustTime   = 5 * time.Minute
	// signedInFor is the life of a token from a roster's sign-in.
	signedInFor = 30 * 24 * time.Hour
	// scopeFormat writes a sale.TokenScope as the claim dibs_sale.
	scopeFormat = "%016x%016x"
)

// Sign makes an HS256 token for a buyer.
func Sign(secret, buyer string, expires time.Time) (string, error) {
	return sign([]byte(secret), sale.Identity{Buyer: buyer}, expires)
}

// Issue makes the token of a buyer who has signed in with a code.
func (v *Verifier) Issue(who sale.Identity) (string, error) {
	return sign(v.secret, who, v.now().Add(signedInFor))
}

func sign(secret []byte, who sale.Identity, expires time.Time) (string, error) {
	if err := sale.CheckBuyer("buyer", who.Buyer); err != nil {
		return "", err
	}
	c := &claims{RegisteredClaims: jwt.RegisteredClaims{Subject: who.Buyer, ExpiresAt: jwt.NewNumericDate(expires)}}
	if who.Scope != (sale.TokenScope{}) {
		c.Sale = new(fmt.Sprintf(scopeFormat, who.Scope.Sale, who.Scope.CodeID))
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(secret)
}

// Verifier checks buyers' tokens.
type Verifier struct {
	secret []byte
	now    func() time.Time
	parser *jwt.Parser
	// validator has the parser's rules, for the tokens that the fast reader takes.
	validator *jwt.Validator
	fast      *fastReader

	// The rest is nil without a login.
	login    *Login
	audience *jwt.Validator
	verified *otter.Cache[[sha256.Size]byte, trusted]
}

// trusted is a token's buyer, and until when the token needs no second check.
type trusted struct {
	who   sale.Identity
	until time.Time
}

// NewVerifier accepts tokens that are unexpired by the clock now, and signed
// either with the secret and HS256 or by the login, which may be nil.
func NewVerifier(secret string, login *Login, now func() time.Time) *Verifier {
	v := &Verifier{secret: []byte(secret), now: now, login: login}
	methods := []string{"HS256"}
	if login != nil {
		methods = append(methods, "RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
		methods = append(methods, "ES256", "ES384", "ES512", "EdDSA", algEd25519)
		v.audience = jwt.NewValidator(
			jwt.WithIssuer(login.issuer), jwt.WithAudience(login.audience), jwt.WithTimeFunc(now))
		v.verified = otter.Must(&otter.Options[[sha256.Size]byte, trusted]{MaximumSize: maxVerified})
	}
	rules := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithTimeFunc(now)}
	v.parser = jwt.NewParser(rules...)
	v.validator = jwt.NewValidator(rules...)
	v.fast = newFastReader(v.secret)
	return v
}

// Buyer returns the buyer whom a token names, or a refusal that says what is wrong with it.
func (v *Verifier) Buyer(token string) (sale.Identity, error) {
	if v.login == nil {
		result, err := v.verify(token)
		return result.who, err
	}
	hash := sha256.Sum256([]byte(token))
	if result, ok := v.verified.GetIfPresent(hash); ok && v.now().Before(result.until) {
		return result.who, nil
	}
	result, err := v.verify(token)
	if err == nil {
		v.verified.Set(hash, result)
	}
	return result.who, err
}

func (v *Verifier) verify(token string) (trusted, error) {
	var c claims
	if err := v.parse(token, &c); err != nil {
		return trusted{}, v.refusal(err, &c)
	}
	if err := sale.CheckBuyer("sub", c.Subject); err != nil {
		return trusted{}, sale.Refuse(sale.CodeUnauthorized, "token.badSubject", sale.Text("reason", err.Error()))
	}
	who := sale.Identity{Buyer: c.Subject}
	if c.Sale != nil {
		_, err := fmt.Sscanf(*c.Sale, scopeFormat, &who.Scope.Sale, &who.Scope.CodeID)
		if err != nil || who.Scope.CodeID == 0 {
			return trusted{}, sale.Refuse(sale.CodeUnauthorized, "token.badScope")
		}
	}
	now := v.now()
	trustFor := min(c.ExpiresAt.Sub(now), trustTime)
	return trusted{who: who, until: now.Add(trustFor)}, nil
}

func (v *Verifier) parse(token string, c *claims) error {
	if v.fast.read(token, c) {
		return v.validator.Validate(c)
	}
	*c = claims{}
	parsed, err := v.parser.ParseWithClaims(token, c, v.key)
	if err == nil && parsed.Method != jwt.SigningMethodHS256 {
		err = v.audience.Validate(c)
	}
	return err
}

// errCritical refuses a token that demands an extension, as RFC 7515 asks. Dibs knows none.
var errCritical = errors.New("the header has crit")

// key goes by the algorithm, so that a public key can never pass for an HMAC secret.
func (v *Verifier) key(token *jwt.Token) (any, error) {
	if _, found := token.Header["crit"]; found {
		return nil, errCritical
	}
	if token.Method == jwt.SigningMethodHS256 {
		return v.secret, nil
	}
	return v.login.key(token, v.now())
}

func (v *Verifier) refusal(err error, c *claims) error {
	key := sale.MessageKey("token.wrongSecret")
	switch {
	case errors.Is(err, errNoKeys):
		return errNoKeys
	case errors.Is(err, errNewKey):
		return errNewKey
	case errors.Is(err, errCritical):
		key = "token.critical"
	case errors.Is(err, jwt.ErrTokenMalformed):
		key = "token.malformed"
	case errors.Is(err, jwt.ErrTokenInvalidIssuer):
		key = "token.wrongIssuer"
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		key = "token.wrongAudience"
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing) && c.ExpiresAt == nil:
		key = "token.noExpiry"
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		key = "token.noIssuerOrAudience"
	case errors.Is(err, jwt.ErrTokenExpired):
		key = "token.expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		key = "token.notYetValid"
	case v.login != nil:
		key = "token.wrongKey"
	}
	return sale.Refuse(sale.CodeUnauthorized, key)
}
