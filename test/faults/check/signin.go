package check

// Way is one to sign in, by its name in the API.
type Way string

// The ways.
const (
	ByCode   Way = "code"
	ByEmail  Way = "email"
	ByCAS    Way = "cas"
	ByOpenID Way = "oidc"
	ByWeChat Way = "wechat"
	AsGuest  Way = "guest"
)

// Ways has them all.
var Ways = []Way{ByCode, ByEmail, ByCAS, ByOpenID, ByWeChat, AsGuest}

// SignIn is one buyer's attempts to get a token.
type SignIn struct {
	Way Way
	// Buyer is who they are, and Named whom their token names. A guest is whoever their solution first made them.
	Buyer, Named string
	// Failure is why the last attempt failed, if none worked.
	Failure error
}

// everybodySignedIn also holds that each did so as themselves.
func (k *checker) everybodySignedIn() {
	taken := map[string]bool{}
	for _, s := range k.SignIns {
		switch {
		case s.Failure != nil:
			k.breach(AnswerSoon, s.Buyer, "they tried for minutes, and could not sign in by %s: %v", s.Way, s.Failure)
		case s.Named != s.Buyer:
			k.breach(RightBuyer, s.Buyer, "they signed in by %s, and got the token of %q", s.Way, s.Named)
		case taken[s.Named]:
			k.breach(RightBuyer, s.Buyer, "they signed in by %s, and share their id with somebody else", s.Way)
		}
		taken[s.Named] = true
	}
}
