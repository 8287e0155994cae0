package sale

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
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
	// Email is as ParseAddress gives it, or empty.
	Email string
	// Groups has the names that the roster's file gave.
	Groups Cells
	// CodeID is new with each code, and so tells current tokens from ended ones.
	CodeID int64
	// Renewed keeps an old file from bringing back a code that had leaked.
	Renewed bool
}

// Link is the member's personal link. The code is in the fragment, which no server is sent. That has only letters
// and digits, and marks its own end, so that mail and chat programs find nothing in it to change.
func (m Member) Link(publicURL, saleID string) string {
	return fmt.Sprintf("%s#k%xx%xz", PageURL(publicURL, saleID), m.Buyer, m.Code)
}

// The rules below need a batch of their own, with every lane locked.

// AddMembers adds members to the roster, and updates those who are on it. An empty
// cell keeps the stored one, and a new member gets a code. With dry it only counts.
func (b *Batch) AddMembers(members []Member, dry bool) (Tally, error) {
	var tally Tally
	var changed []Member
	for _, uploaded := range members {
		stored, found := b.members[uploaded.Buyer]
		if !found {
			tally.Added++
			changed = append(changed, b.withCode(uploaded, uploaded.Code))
			continue
		}
		merged := b.mergeMember(stored, uploaded)
		if merged == stored {
			tally.Unchanged++
			continue
		}
		tally.Updated++
		if merged.Code != stored.Code {
			tally.Recoded++
		}
		if stored.Groups != "" && merged.Groups != stored.Groups {
			tally.Regrouped++
		}
		changed = append(changed, merged)
	}
	if b.Sale.Members+int64(tally.Added) > MaxMembers {
		return Tally{}, Refuse(CodeConflict, "roster.tooMany", Int("most", MaxMembers))
	}
	if !dry && len(changed) > 0 {
		b.changeSale().Members += int64(tally.Added)
		b.Changes.Members = changed
	}
	return tally, nil
}

// mergeMember returns a stored member with what a file says of them.
func (b *Batch) mergeMember(stored, uploaded Member) Member {
	merged := stored
	merged.Buyer = uploaded.Buyer
	merged.Name = cmp.Or(uploaded.Name, stored.Name)
	merged.Email = cmp.Or(uploaded.Email, stored.Email)
	merged.Groups = cmp.Or(uploaded.Groups, stored.Groups)
	codeDiffers := uploaded.Code != "" && !stored.HasCode(uploaded.Code)
	if codeDiffers && !stored.Renewed {
		return b.withCode(merged, uploaded.Code)
	}
	return b.renewIfReaddressed(stored, merged)
}

// renewIfReaddressed ends the code of a member who loses an address. Whoever reads that may have signed in, or been
// sent the code.
func (b *Batch) renewIfReaddressed(stored, changed Member) Member {
	if stored.Email == "" || changed.Email == stored.Email {
		return changed
	}
	changed.Renewed = true
	return b.withCode(changed, "")
}

// Clean checks a member whom an operator has typed in, and tidies their address.
func (m *Member) Clean() error {
	var badAddress error
	if m.Email != "" {
		m.Email, badAddress = ParseAddress("email", m.Email)
	}
	return errors.Join(
		CheckBuyer("buyer", m.Buyer), checkText("name", m.Name, maxTitle), badAddress,
		checkText("groups", string(m.Groups), maxItemText),
	)
}

// SaveMember adds a member, or replaces their name, address and groups. Unlike in a file, an empty one clears what
// is stored. It also returns the member as they were, which is zero for a new one.
func (b *Batch) SaveMember(typed Member) (saved, before Member, err error) {
	before, found := b.members[typed.Buyer]
	if !found {
		if _, err := b.AddMembers([]Member{typed}, false); err != nil {
			return Member{}, Member{}, err
		}
		return b.Changes.Members[0], Member{}, nil
	}
	saved = before
	saved.Name, saved.Email, saved.Groups = typed.Name, typed.Email, typed.Groups
	saved = b.renewIfReaddressed(before, saved)
	if saved != before {
		b.changeSale()
		b.Changes.Members = []Member{saved}
	}
	return saved, before, nil
}

// withCode gives a member the code, or a new one if it is empty, and so ends their tokens.
func (b *Batch) withCode(m Member, code string) Member {
	m.Code = cmp.Or(code, b.newCode(memberCodeLength))
	m.CodeID = 1 + b.Rand.Int64N(math.MaxInt64)
	return m
}

// RenewCode gives a member a new code.
func (b *Batch) RenewCode(buyer string) (Member, error) {
	m, found := b.members[buyer]
	if !found {
		return Member{}, errNoMember
	}
	m = b.withCode(m, "")
	m.Renewed = true
	b.changeSale()
	b.Changes.Members = []Member{m}
	return m, nil
}

// RemoveMember takes a member off the roster. Their orders stay.
func (b *Batch) RemoveMember(buyer string) error {
	if _, found := b.members[buyer]; !found {
		return errNoMember
	}
	b.changeSale().Members--
	b.Changes.RemovedMember = buyer
	return nil
}

// ClearRoster takes everybody off the roster, as long as nobody has taken part.
func (b *Batch) ClearRoster() error {
	switch {
	case b.anybodyTookPart():
		return Refuse(CodeConflict, "roster.wasUsed")
	case b.Sale.Members > maxRemovedAtOnce:
		return Refuse(CodeConflict, "unit.tooManyToRemove", Int("most", maxRemovedAtOnce))
	}
	b.changeSale().Members = 0
	b.Changes.RosterCleared = true
	return nil
}

// IsInGroup reports whether the roster puts a member in the group that has an id.
func (t *Terms) IsInGroup(m Member, id string) bool {
	return slices.Contains(GroupIDs(t.groupsOf(membership{ofRoster: m.Groups})), id)
}
