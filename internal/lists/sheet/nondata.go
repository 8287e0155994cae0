package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"dibs/internal/sale"
)

// This file tells the rows that stand around a list from those that are in it.

const totalWords = `(grand |sub-?|running )?totals?|sum|summe|gesamt(summe)?|totaal|totale|count`

var (
	// frame is a line that only frames a list, as when it was pasted from a chat.
	frame = regexp.MustCompile("^(```\\w*|[-=_]{3,})$")

	// onlyTotal is a cell that says nothing else. mentionsTotal may be somebody's name.
	onlyTotal     = regexp.MustCompile(`^(` + totalWords + `)( (count|number|amount|of \pL+))? ?[:.]?$`)
	mentionsTotal = regexp.MustCompile(`^(` + totalWords + `|number of|no\. of)($|[ :(=])|` +
		`^\(?\d+ (rows?|records?|entries|items?|students?|people|lockers?|codes?)\b`)
	endsAsTotal  = regexp.MustCompile(` ((sub-?)?totals?|count):?$`)
	chineseTotal = regexp.MustCompile(`[合总總小共累][计計]|[总總]人?[数數]|汇总|总共|^共\d+\p{Han}|^共$|^(人数|数量)[:\d]|人数$`)

	couldBeAmount = regexp.MustCompile(`^[1-9]\d{0,5}( ?[人名个個张張份]| \p{Ll}+)?$`)

	noteStart = regexp.MustCompile(`^([*※†]+ ?[\pL(].*[ \p{Han}]|(notes?|remarks?|n\.?b\.?|p\.?s\.?|source|date|` +
		`注意?|备注|说明|附注?|提示|(制表|填表|审核|负责|经办|联系)人?|\p{Han}{0,2}(日期|时间)) ?\d? ?:|` +
		`(printed|generated|exported|prepared|updated|last updated) (on|at|by|from)\b|page \d+ of \d+$)`)
	// standIn is what people type where they lack an id, or paste around one.
	standIn = regexp.MustCompile(`(?i)^(tb[acd]|n/?a|none|null|unknown|[-–—?？/]+|无|暂无|待定)$| \(\pL{3,}\)$|<\S+@\S+>`)
	// gradebookRow is one of those that Canvas puts under its header.
	gradebookRow = regexp.MustCompile(`^(points possible|manual posting|muted)$`)

	lowerCaseWord      = regexp.MustCompile(`(^|\s)\p{Ll}{2,}`)
	chinesePunctuation = regexp.MustCompile(`\p{Han}[，。；：！]|^请\p{Han}{3}`)
)

// plainWords is a cell in lower case, with ordinary characters and single spaces.
func plainWords(cell string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(cell))), " ")
}

func isSentence(text string) bool {
	endsAsOne := strings.Count(text, " ") >= 2 && strings.ContainsAny(text[len(text)-1:], ".!")
	return endsAsOne || len(lowerCaseWord.FindAllStringIndex(text, 3)) == 3 || chinesePunctuation.MatchString(text)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// isPlainID is a quick test for the usual id, which none of the rules here would match.
func isPlainID(cell string) bool {
	isUnusual := func(r rune) bool { return r > unicode.MaxASCII || strings.ContainsRune(" :(=", r) }
	return hasDigit(cell) && !strings.ContainsFunc(cell, isUnusual)
}

// seen sums up the rows of data so far, against which an odd one stands out.
type seen struct {
	dataRows, idsWithDigit, sentences int
	hasHadNumber                      [sale.MaxColumns]bool
}

func (s *seen) note(r row, id string) {
	s.dataRows++
	if hasDigit(id) {
		s.idsWithDigit++
	}
	if !isPlainID(id) && isSentence(id) {
		s.sentences++
	}
	for column, cell := range r.cells {
		s.hasHadNumber[column] = s.hasHadNumber[column] || isDigits(cell)
	}
}

// leaveOut reports whether a row is no part of the list, and if so warns of it.
func (b *builder) leaveOut(r row, id string) bool {
	if id == "" {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return b.leaveOutFor(cell, r, id) })
	}
	// A total's words stand in the ids' column, or before a number there.
	first := cmp.Or(r.cells...)
	return b.leaveOutFor(id, r, id) || (first != id && couldBeAmount.MatchString(id) && b.leaveOutFor(first, r, id))
}

// leaveOutFor judges a row by one of its cells.
func (b *builder) leaveOutFor(cell string, r row, id string) bool {
	if cell == "" || isPlainID(cell) {
		return false
	}
	words := plainWords(cell)
	hasOwnID := id != "" && id != cell
	number, text := sale.Int("row", r.number), sale.Quoted("text", shorten(cell))
	switch {
	case b.isTotal(r, id, words, hasOwnID):
		b.Warn("file.totalRow", number)
	case !hasOwnID && b.isNote(r, cell, words):
		b.Warn("file.noteLeftOut", number, text)
	default:
		return false
	}
	return true
}

func (b *builder) isTotal(r row, id, words string, hasOwnID bool) bool {
	isChineseTotal := chineseTotal.MatchString(strings.ReplaceAll(words, " ", ""))
	if onlyTotal.MatchString(words) || endsAsTotal.MatchString(words) || isChineseTotal {
		return true
	}
	count := strconv.Itoa(b.dataRows)
	if mentionsTotal.MatchString(words) {
		_, repeatsAnID := b.indexOfID[id]
		isCount := id == count && (repeatsAnID || b.indexOfID[strconv.Itoa(b.dataRows-1)] == 0)
		return !hasOwnID || isCount
	}
	// In any language: words where ids have digits, and the number of rows in a column of words.
	column := slices.Index(r.cells, count)
	standsOut := b.dataRows > 1 && b.idsWithDigit == b.dataRows && !hasDigit(id)
	return standsOut && column >= 0 && !b.hasHadNumber[column] && filled(r.cells) == 2
}

func (b *builder) isNote(r row, cell, words string) bool {
	if noteStart.MatchString(words) || gradebookRow.MatchString(words) {
		return true
	}
	// A comma may have split a sentence that stands among ids, but then none of its parts has a digit.
	wasSplit := cellAt(r.cells, b.id) == cell && !slices.ContainsFunc(r.cells, hasDigit)
	isAmongOthers := b.sentences == 0 && (b.dataRows > 0 || filled(b.header) > 1)
	return (filled(r.cells) == 1 || wasSplit) && isAmongOthers && isSentence(cell)
}

// readsAsInstructions reports whether most of a sheet's first ids are sentences, or the names of columns.
func (b *builder) readsAsInstructions(rows []row) bool {
	count := 0
	for _, r := range rows {
		id := cellAt(r.cells, b.id)
		namesAColumn := b.opts.isKnown(id) && !strings.EqualFold(id, b.IDColumn)
		if isSentence(id) || namesAColumn {
			count++
		}
	}
	hasRealID := func(r row) bool { return isPlainID(cellAt(r.cells, b.id)) }
	return count > 0 && 2*count >= len(rows) && !slices.ContainsFunc(rows, hasRealID)
}
