package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/segmentio/encoding/json"
)

// plainHeaders are those that libraries write for HS256 when nothing is added.
var plainHeaders = []string{
	encode(`{"alg":"HS256","typ":"JWT"}`), encode(`{"typ":"JWT","alg":"HS256"}`), encode(`{"alg":"HS256"}`),
}

func encode(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

// shortcut reads the usual token with few allocations, because a crowd sends
// one with every request. Whatever it does not take is left to the parser.
type shortcut struct{ scratches sync.Pool }

type scratch struct {
	mac        hash.Hash
	text, data []byte
	payload    payload
}

// payload is claims with whole seconds, which are far quicker to read.
type payload struct {
	Sub, Iss, Jti string
	Exp, Nbf, Iat *int64
	Aud           jwt.ClaimStrings
	Sale          *string `json:"dibs_sale"`
}

func date(seconds *int64) *jwt.NumericDate {
	if seconds == nil {
		return nil
	}
	return &jwt.NumericDate{Time: time.Unix(*seconds, 0)}
}

func newShortcut(secret []byte) *shortcut {
	return &shortcut{sync.Pool{New: func() any { return &scratch{mac: hmac.New(sha256.New, secret)} }}}
}

// read fills in the claims of a token that has a plain header and the right signature. It does not validate them.
func (s *shortcut) read(token string, into *claims) bool {
	first, last := strings.IndexByte(token, '.'), strings.LastIndexByte(token, '.')
	if first == last || !slices.Contains(plainHeaders, token[:first]) {
		return false
	}
	w := s.scratches.Get().(*scratch)
	defer s.scratches.Put(w)
	w.text = append(w.text[:0], token...)
	w.mac.Reset()
	w.mac.Write(w.text[:last])
	w.data = w.mac.Sum(w.data[:0])
	w.data = base64.RawURLEncoding.AppendEncode(w.data, w.data)
	if !hmac.Equal(w.data[sha256.Size:], w.text[last+1:]) {
		return false
	}
	var err error
	w.data, err = base64.RawURLEncoding.AppendDecode(w.data[:0], w.text[first+1:last])
	if w.payload = (payload{}); err != nil || json.Unmarshal(w.data, &w.payload) != nil {
		return false
	}
	into.Subject, into.ExpiresAt, into.NotBefore, into.Sale = w.payload.Sub, date(w.payload.Exp), date(w.payload.Nbf), w.payload.Sale
	return true
}
