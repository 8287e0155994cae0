package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// This file finds a heading that is not known, by how it differs from the ids below it.

const (
	// idCharacters are those of which most ids have one, and most headings none.
	idCharacters = "0123456789@"
	// maxTitleRows is how many rows of words may stand above the ids of a lone column.
	maxTitleRows = 3
)

func (r row) lastCell() string { return r.cells[len(r.cells)-1] }

func isProse(r row) bool {
	return strings.ContainsFunc(r.lastCell(), func(c rune) bool { return c == ' ' || c > unicode.MaxASCII })
}

func looksLikeID(r row) bool {
	return strings.ContainsAny(r.lastCell(), idCharacters) && !strings.Contains(r.lastCell(), " ")
}

// sameShape reports whether two texts have one length, and are both or neither in upper case.
func sameShape(a, b string) bool {
	return len(a) == len(b) && (strings.ToUpper(a) == a) == (strings.ToUpper(b) == b)
}

// titleRows counts the rows of prose at the top, if they are few and several rows with no prose follow.
func titleRows(rows []row) int {
	count := slices.IndexFunc(rows, func(r row) bool { return !isProse(r) })
	if count < 1 || count > maxTitleRows {
		return 0
	}
	rest := rows[count:]
	if len(rest) < 2 || slices.ContainsFunc(rest, isProse) {
		return 0
	}
	return count
}

// guessHeading finds the heading of a lone column: the last of the first rows that are words, if the rest are nothing
// like them. It returns -1 if there is none.
func guessHeading(rows []row) int {
	if titles := titleRows(rows); titles > 0 {
		// With no heading below the titles, the last of them is the heading.
		return titles + guessHeading(rows[titles:])
	}
	first := slices.IndexFunc(rows, looksLikeID)
	if first < 1 || first > maxTitleRows {
		return -1
	}
	heading := rows[first-1].lastCell()
	ids := 0
	for _, r := range rows[first:] {
		// A code that happens to have no digit is as long as its fellows, and in their case.
		if sameShape(r.lastCell(), heading) {
			return -1
		}
		if looksLikeID(r) {
			ids++
		}
	}
	mostAreIDs := 4*ids >= 3*len(rows[first:])
	if !mostAreIDs {
		return -1
	}
	return first - 1
}
