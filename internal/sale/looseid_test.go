package sale

import "testing"

func TestWhichIdsLookAlike(t *testing.T) {
	for _, c := range []struct {
		stored, typed string
		alike         bool
	}{
		{"A-77", "a-77", true}, {"A-77", "Ａ－７７", true}, {"A-77", "\u200bA-77\ufeff", true}, {"A-77", "A77", true},
		{"A-77", "a – 77", true}, {"123", "00123", true}, {"00123", "123", true}, {"0", "000", true},
		{"A-77", "A-077", false}, {"10", "1", false}, {"O1", "01", false}, {"a.b", "ab", false}, {"0", "-", false},
	} {
		if got := LooseID(c.stored) == LooseID(c.typed); got != c.alike {
			t.Errorf("%q and %q: got %t", c.stored, c.typed, got)
		}
	}
}

func TestWhoIsMeant(t *testing.T) {
	upper, lower := Member{Buyer: "A-77"}, Member{Buyer: "a77"}
	for _, c := range []struct {
		typed      string
		lookalikes []Member
		want       Member
	}{
		{"a-77", []Member{upper}, upper},
		{"a77", []Member{upper, lower}, lower},
		{"a-77", []Member{upper, lower}, Member{}},
		{"a-77", nil, Member{}},
	} {
		if got := Meant(c.typed, c.lookalikes); got != c.want {
			t.Errorf("%q among %v: got %v", c.typed, c.lookalikes, got)
		}
	}
}
