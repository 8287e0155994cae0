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

// fastReader reads the usual token with few allocations, because a crowd sends
// one with every request. Whatever it does not take is left to the parser.
type fastReader struct{ pool sync.Pool }

// scratch is the memory that reading one token needs, kept for the next.
type scratch struct {
	mac           hash.Hash
	token, buffer []byte
	payload       payload
}

// payload is claims with whole seconds, which are far quicker to read.
type payload struct {
	Sub, Iss, Jti string
	Exp, Nbf, Iat *int64
	Aud           jwt.ClaimStrings
	Sale          *string `json:"dibs_sale"`
}

func numericDate(seconds *int64) *jwt.NumericDate {
	if seconds == nil {
		return nil
	}
	return &jwt.NumericDate{Time: time.Unix(*seconds, 0)}
}

func newFastReader(secret []byte) *fastReader {
	return &fastReader{sync.Pool{New: func() any { return &scratch{mac: hmac.New(sha256.New, secret)} }}}
}

// read fills in the claims of a token that has a plain header and the right signature. It does not validate them.
func (f *fastReader) read(token string, into *claims) bool {
	firstDot := strings.IndexByte(token, '.')
	lastDot := strings.LastIndexByte(token, '.')
	if firstDot == lastDot || !slices.Contains(plainHeaders, token[:firstDot]) {
		return false
	}
	s := f.pool.Get().(*scratch)
	defer f.pool.Put(s)
	s.token = append(s.token[:0], token...)
	if !s.signatureMatches(s.token[:lastDot], s.token[lastDot+1:]) {
		return false
	}
	if err := s.decodePayload(s.token[firstDot+1 : lastDot]); err != nil {
		return false
	}
	into.Subject = s.payload.Sub
	into.ExpiresAt = numericDate(s.payload.Exp)
	into.NotBefore = numericDate(s.payload.Nbf)
	into.Sale = s.payload.Sale
	return true
}

func (s *scratch) signatureMatches(signed, signature []byte) bool {
	s.mac.Reset()
	s.mac.Write(signed)
	// The buffer holds the sum, and after it the sum in base64.
	s.buffer = s.mac.Sum(s.buffer[:0])
	s.buffer = base64.RawURLEncoding.AppendEncode(s.buffer, s.buffer)
	return hmac.Equal(s.buffer[sha256.Size:], signature)
}

func (s *scratch) decodePayload(encoded []byte) (err error) {
	s.buffer, err = base64.RawURLEncoding.AppendDecode(s.buffer[:0], encoded)
	if err != nil {
		return err
	}
	s.payload = payload{}
	return json.Unmarshal(s.buffer, &s.payload)
}
