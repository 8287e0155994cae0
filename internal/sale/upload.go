package sale

import (
	"slices"
	"strings"
)

// The rules in this file need a batch of their own, with every lane locked.

// AddUnits puts a list's new units on sale, each lane taking a range of them,
// and updates the details of the others. With dry it only counts.
func (b *Batch) AddUnits(itemID string, list List, dry bool) (Tally, error) {
	index := b.Sale.ItemIndex(itemID)
	if index < 0 {
		return Tally{}, ErrNoItem
	}
	item := b.Sale.Items[index]
	if !item.Kind.Listed() {
		return Tally{}, Refuse(CodeConflict, "unit.noList")
	}
	// A column that the file lacks keeps its values.
	columns, places := item.Columns.List(), make([]int, len(list.Columns))
	for n, name := range list.Columns {
		if places[n] = slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }); places[n] < 0 || slices.Contains(places[:n], places[n]) {
			places[n], columns = len(columns), append(columns, name)
		}
	}
	if len(columns) > MaxColumns {
		return Tally{}, Refuse(CodeConflict, "unit.tooManyColumns", Int("most", MaxColumns))
	}
	var added []*Unit
	updated := map[*Unit]Cells{}
	for _, row := range list.Rows {
		unit := b.units[UnitKey{index, row.ID}]
		if unit == nil {
			unit = &Unit{Item: index, Label: row.ID, Position: item.Total + int64(len(added)) + 1}
			added = append(added, unit)
		}
		details := unit.Details.Padded(len(columns))
		for n, value := range row.Cells.Padded(len(places)) {
			details[places[n]] = value
		}
		if joined := JoinCells(details); unit.Row == 0 {
			unit.Details = joined
		} else if joined != unit.Details {
			updated[unit] = joined
		}
	}
	tally := Tally{len(added), len(updated), len(list.Rows) - len(added) - len(updated)}
	if item.Total+int64(len(added)) > MaxUnits {
		return Tally{}, Refuse(CodeConflict, "unit.tooMany", Int("most", MaxUnits))
	}
	if dry || len(added)+len(updated) == 0 {
		return tally, nil
	}
	item.Total, item.Columns = item.Total+int64(len(added)), JoinCells(columns)
	b.revise().Items[index] = item
	for unit, details := range updated {
		unit.Details = details
		b.touch(unit)
	}
	b.shelve(added, index)
	return tally, nil
}

// shelve deals new units out. They are stored in the order in which they will go, so that a rush writes few pages.
func (b *Batch) shelve(units []*Unit, item int) {
	rest := units
	for i := range b.Lanes {
		count, stock := b.Sale.share(int64(len(units)), i), &b.Lanes[i].Stock[item]
		for _, unit := range rest[:count] {
			unit.Lane, unit.SortKey = i, b.nextTurn(unit, stock)
		}
		slices.SortFunc(rest[:count], byTurn)
		stock.Available, rest = stock.Available+count, rest[count:]
	}
	b.Changes.Units = append(b.Changes.Units, units...)
}

// MakeCodes adds r.Add random codes to an item, once for each key.
func (b *Batch) MakeCodes(r Restock) error {
	index, repeat, err := b.checkRestock(r, "count", 1, MaxListRows)
	if err != nil || repeat {
		return err
	}
	if b.Sale.Items[index].Kind != KindCodes {
		return Refuse(CodeConflict, "unit.notCodes")
	}
	list := List{Rows: make([]ListRow, r.Add)}
	for i := range list.Rows {
		list.Rows[i].ID = b.newCode(4)
	}
	if _, err := b.AddUnits(r.Item, list, false); err != nil {
		return err
	}
	b.noteRestock(r)
	return nil
}

// AddMembers adds members to the roster, and updates those who are on it. An empty
// name or code keeps the stored one, and a new member gets a code. With dry it only counts.
func (b *Batch) AddMembers(members []Member, dry bool) (tally Tally, err error) {
	if b.Sale.Erased {
		return Tally{}, ErrErased
	}
	var changed []Member
	for _, m := range members {
		stored, found := b.members[m.Buyer]
		next := stored
		if next.Buyer = m.Buyer; m.Name != "" {
			next.Name = m.Name
		}
		if !found || (m.Code != "" && !stored.Renewed && !stored.HasCode(m.Code)) {
			next = b.withCode(next, m.Code)
		}
		switch {
		case !found:
			tally.Added++
		case next != stored:
			tally.Updated++
		default:
			tally.Unchanged++
			continue
		}
		changed = append(changed, next)
	}
	if b.Sale.Members+int64(tally.Added) > MaxMembers {
		return Tally{}, Refuse(CodeConflict, "roster.tooMany", Int("most", MaxMembers))
	}
	if !dry && len(changed) > 0 {
		b.revise().Members += int64(tally.Added)
		b.Changes.Members = changed
	}
	return tally, nil
}

// RenewCode gives a member a new code.
func (b *Batch) RenewCode(buyer string) (Member, error) {
	m, found := b.members[buyer]
	if !found {
		return Member{}, errNoMember
	}
	b.revise()
	m.Renewed = true
	b.Changes.Members = []Member{b.withCode(m, "")}
	return b.Changes.Members[0], nil
}

// RemoveMember takes a member off the roster. Their orders stay.
func (b *Batch) RemoveMember(buyer string) error {
	if _, found := b.members[buyer]; !found {
		return errNoMember
	}
	b.revise().Members--
	b.Changes.RemovedMember = buyer
	return nil
}
