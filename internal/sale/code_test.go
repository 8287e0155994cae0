package sale

import (
	"strings"
	"testing"
)

func TestHasCode(t *testing.T) {
	for typed, want := range map[string]bool{
		"AB01-CD11": true,
		"ab01 cd11": true,
		"ABO1–CDil": true,
		"ＡＢ０１－ＣＤ１１": true,
		"AB01-CD12": false,
		"AB01":      false,
		"":          false,
	} {
		same(t, typed, Member{Code: "AB01-CD11"}.HasCode(typed), want)
	}
	same(t, "a member with no code", Member{}.HasCode(""), false)
}

func TestCodesFromAFile(t *testing.T) {
	for code, want := range map[string]struct{ usable, strong bool }{
		"- -":                    {false, false},
		"1234":                   {true, false},
		"ABCD-EFGH-JKM":          {true, false},
		"ABCD-EFGH-JKMN":         {true, true},
		"123456789012345":        {true, false},
		"1234567890123456":       {true, true},
		strings.Repeat("A", 129): {false, true},
	} {
		same(t, code+" is usable", CheckCode(code) == nil, want.usable)
		same(t, code+" is strong", StrongCode(code), want.strong)
	}
}
