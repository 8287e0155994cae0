package sale

import (
	"strings"
	"unicode"
)

// LooseID drops what differs when people type one id: letter case, width, spaces, dashes, characters that cannot be
// seen, and the zeros in front. The ledger stores its hash, so it never changes.
func LooseID(id string) string {
	plain := strings.Map(plainRune, id)
	if trimmed := strings.TrimLeft(plain, "0"); trimmed != "" || plain == "" {
		return trimmed
	}
	return "0"
}

// plainRune returns a character in upper case and of ordinary width, or -1 for one that people leave out or add.
func plainRune(r rune) rune {
	if fullWidth := '！' <= r && r <= '～'; fullWidth {
		r -= '！' - '!'
	}
	if unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf) {
		return -1
	}
	return unicode.ToUpper(r)
}

// Meant picks the member whom somebody means, of those with the same LooseID: one whose
// id is exactly what was typed, or else the only one. Otherwise it returns the zero Member.
func Meant(typed string, lookalikes []Member) Member {
	for _, m := range lookalikes {
		if m.Buyer == typed {
			return m
		}
	}
	if len(lookalikes) == 1 {
		return lookalikes[0]
	}
	return Member{}
}
