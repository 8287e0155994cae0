package sale

// TokenScope is what a token from a sale's sign-in adds to its buyer. A shop's tokens have the zero TokenScope.
type TokenScope struct {
	Sale Key
	// A member's token has their CodeID. With no roster, a token has the Way by which it came.
	CodeID int64
	Way    Way
}

// Identity is whom a token names.
type Identity struct {
	Buyer string
	Scope TokenScope
	// Groups has the names that the token gives.
	Groups Cells
}

// FromRoster reports whether the token came from a roster's sign-in.
func (i Identity) FromRoster() bool { return i.Scope.CodeID != 0 }
