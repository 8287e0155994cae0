package sale

import (
	"cmp"
	"crypto/subtle"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Audience says who may claim.
type Audience string

// The audiences.
const (
	AudienceAnyone Audience = "anyone"
	AudienceRoster Audience = "roster"
)

// Member is a buyer on a roster.
type Member struct {
	Buyer, Name, Code string
	// CodeID is new with each code, and so tells current tokens from ended ones.
	CodeID int64
	// Renewed keeps an old file from bringing back a code that had leaked.
	Renewed bool
}

// TokenScope is what a token from a roster's sign-in adds to its buyer. Other tokens have the zero TokenScope.
type TokenScope struct {
	Sale   Key
	CodeID int64
}

// Identity is whom a token names.
type Identity struct {
	Buyer string
	Scope TokenScope
}

// FromRoster reports whether the token came from a roster's sign-in.
func (i Identity) FromRoster() bool { return i.Scope != TokenScope{} }

// codeLetters leaves out those that look like others.
const codeLetters = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// newCode makes groups of four letters, each of 20 bits. One begins with a
// letter and has dashes, so that no spreadsheet takes it for a number or a date.
func (b *Batch) newCode(groups int) string {
	code := []byte{codeLetters[10+b.Rand.IntN(len(codeLetters)-10)]}
	for i := 1; i < 4*groups; i++ {
		if i%4 == 0 {
			code = append(code, '-')
		}
		code = append(code, codeLetters[b.Rand.IntN(len(codeLetters))])
	}
	return string(code)
}

// withCode gives a member the code, or a new one, and so ends their tokens.
func (b *Batch) withCode(m Member, code string) Member {
	m.Code, m.CodeID = cmp.Or(code, b.newCode(3)), 1+b.Rand.Int64N(math.MaxInt64)
	return m
}

// plainCode drops what people type in different ways: case, dashes, spaces, width, and letters that look like digits.
func plainCode(code string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			r -= '！' - '!'
		}
		switch r = unicode.ToUpper(r); {
		case unicode.IsSpace(r), unicode.Is(unicode.Dash, r):
			return -1
		case r == 'O':
			return '0'
		case r == 'I', r == 'L':
			return '1'
		}
		return r
	}, code)
}

// HasCode reports whether something typed is the member's code.
func (m Member) HasCode(typed string) bool {
	code := plainCode(m.Code)
	return code != "" && subtle.ConstantTimeCompare([]byte(code), []byte(plainCode(typed))) == 1
}

// CheckCode refuses a code from a file that nobody could sign in with.
func CheckCode(code string) error {
	if plainCode(code) == "" || len(code) > maxBuyerBytes {
		return RefuseField("code", "field.code", Int("most", maxBuyerBytes))
	}
	return nil
}

// StrongCode reports whether a code has the length and the mix to hold 50 bits, and so cannot be found by trying.
func StrongCode(code string) bool {
	plain := plainCode(code)
	length := utf8.RuneCountInString(plain)
	return length >= 16 || (length >= 12 && strings.ContainsFunc(plain, unicode.IsLetter))
}
