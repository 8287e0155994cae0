package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
	"time"

	"dibs/internal/sale"
)

func bearer(r *http.Request) string {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(credential)
}

func (s *server) checkAdminKey(r *http.Request) error {
	// Hashing first hides the key's length as well.
	given := sha256.Sum256([]byte(bearer(r)))
	if subtle.ConstantTimeCompare(given[:], s.adminKey[:]) != 1 {
		return sale.Refuse(sale.CodeUnauthorized, "request.needsAdminKey")
	}
	return nil
}

// authenticateBuyer returns the buyer whom a request's token names, unless they are over their rate limit.
func (s *server) authenticateBuyer(r *http.Request) (sale.Identity, error) {
	token := bearer(r)
	if token == "" {
		return sale.Identity{}, sale.Refuse(sale.CodeUnauthorized, "token.missing")
	}
	who, err := s.tokens.Buyer(token)
	if err != nil || s.limiter == nil {
		return who, err
	}
	if wait := s.limiter.Take(rateLimitKey(who), time.Now()); wait > 0 {
		return who, &sale.Error{
			Code: sale.CodeRateLimited, RetryAfter: wait,
			Message: sale.NewMessage("request.tooOften"),
		}
	}
	return who, nil
}

// rateLimitKey includes a scoped token's sale, because two rosters may have different people under one id.
func rateLimitKey(who sale.Identity) string {
	if who.Scope.Sale == 0 {
		return who.Buyer
	}
	return who.Buyer + "\n" + strconv.FormatInt(int64(who.Scope.Sale), 36)
}
