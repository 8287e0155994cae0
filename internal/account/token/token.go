// Package token signs and verifies the JSON Web Tokens that name buyers.
package token

import (
	"crypto/sha256"
	"errors"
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
)

// Verifier checks buyers' tokens.
type Verifier struct {
	secret []byte
	now    func() time.Time
	parser *jwt.Parser
	// validator has the parser's rules, for the tokens that the fast reader takes.
	validator *jwt.Validator
	fast      *fastReader
	// buyerClaim is empty for sub.
	buyerClaim string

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

// NameBuyersBy has a claim take the place of sub. A login's tokens must have it; those signed with the secret
// may do with sub, as Dibs's own do. It must be called before the verifier is used.
func (v *Verifier) NameBuyersBy(claim string) {
	if claim != "sub" {
		v.buyerClaim = claim
	}
}

// Buyer returns the buyer whom a token names, or a refusal that says what is wrong with it.
func (v *Verifier) Buyer(token string) (sale.Identity, error) {
	c := claims{buyerClaim: v.buyerClaim}
	if v.fast.read(token, &c) {
		return v.identify(&c, v.validator.Validate(&c))
	}
	c = claims{buyerClaim: v.buyerClaim}
	if v.login == nil {
		return v.identify(&c, v.parse(token, &c))
	}
	// A login's signature takes far longer to check than to remember.
	hash := sha256.Sum256([]byte(token))
	now := v.now()
	if known, ok := v.verified.GetIfPresent(hash); ok && now.Before(known.until) {
		return known.who, nil
	}
	who, err := v.identify(&c, v.parse(token, &c))
	if err == nil {
		trustFor := min(c.ExpiresAt.Sub(now), trustTime)
		v.verified.Set(hash, trusted{who: who, until: now.Add(trustFor)})
	}
	return who, err
}

// identify returns the buyer whom some claims name, given the result of checking them.
func (v *Verifier) identify(c *claims, checkErr error) (sale.Identity, error) {
	if checkErr != nil {
		return sale.Identity{}, v.refusal(checkErr, c)
	}
	if err := sale.CheckBuyer("sub", c.Subject); err != nil {
		return sale.Identity{}, sale.Refuse(sale.CodeUnauthorized, "token.badSubject", sale.Text("reason", err.Error()))
	}
	who := sale.Identity{Buyer: c.Subject, Groups: sale.Cells(c.Groups)}
	if c.Sale != nil {
		var ok bool
		if who.Scope, ok = parseScope(*c.Sale); !ok {
			return sale.Identity{}, sale.Refuse(sale.CodeUnauthorized, "token.badScope")
		}
	}
	return who, nil
}

func (v *Verifier) parse(token string, c *claims) error {
	parsed, err := v.parser.ParseWithClaims(token, c, v.key)
	if err != nil || parsed.Method == jwt.SigningMethodHS256 {
		return err
	}
	if v.buyerClaim != "" && !c.namedByIt {
		return errNoBuyerClaim
	}
	return v.audience.Validate(c)
}

var errNoBuyerClaim = errors.New("the claim that names the buyer is missing")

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
	case errors.Is(err, errNoBuyerClaim):
		return sale.Refuse(sale.CodeUnauthorized, "token.noBuyerClaim", sale.Text("claim", v.buyerClaim))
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
