package lists

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"dibs/internal/admin"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
	"dibs/test/rig"
)

// oddTexts are pieces that a spreadsheet, or the reader, might take for something else.
var oddTexts = []string{
	"007", "=1+1", `="8"`, "'", `"`, ",", ";", " ", "\n", "-", "@", "张三", "_x0041_", "<b>", "&amp;", "\u200b", "1.50",
	"status", "unit", "order", "item_title", "Total", "a", "B", "2027-03-01", "Note: x",
}

func oddText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(3) + 1 {
		text.WriteString(oddTexts[random.IntN(len(oddTexts))])
	}
	return text.String()
}

func oddFile(random *rand.Rand, headings ...string) *bytes.Buffer {
	var file bytes.Buffer
	out := csv.NewWriter(&file)
	_ = out.Write(headings)
	for n := range 12 {
		row := []string{fmt.Sprint(oddText(random), n)}
		for range headings[1:] {
			row = append(row, oddText(random))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return &file
}

func TestExportFollowedByImportChangesNothing(t *testing.T) {
	_, operator := start(t)
	ctx, files := t.Context(), New(operator)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded
	const rounds = 60
	accepted := 0
	for round := range rounds {
		id := fmt.Sprint("sale-", round)
		items := []sale.Item{{ID: "item", Title: "Lockers", Kind: sale.KindNumbered}}
		_, err := operator.CreateSale(ctx, sale.Sale{ID: id, Lanes: 1, Terms: openTerms(), Items: items})
		rig.Need(t, err)
		units, unitsErr := files.ImportUnits(ctx, id, "item", Upload{File: oddFile(random, "Locker", oddText(random), oddText(random))})
		members, rosterErr := files.ImportRoster(ctx, id, Upload{File: oddFile(random, "buyer", "name")})
		if unitsErr != nil || rosterErr != nil {
			continue
		}
		accepted++
		state, err := operator.Sale(ctx, id)
		rig.Need(t, err)
		for _, format := range []sheet.Format{sheet.CSV, sheet.XLSX} {
			var unitsFile, rosterFile bytes.Buffer
			rig.Need(t, files.Write(ctx, &unitsFile, format, files.Units(state.Sale, 0, admin.TextPage{})))
			rig.Need(t, files.Write(ctx, &rosterFile, format, files.Roster(state.Sale, admin.TextPage{}, "https://x.example")))
			again, err := files.ImportUnits(ctx, id, "item", Upload{File: &unitsFile})
			if err != nil || again.Tally != (sale.Tally{Unchanged: units.Added}) || len(again.Columns) != len(units.Columns) {
				t.Fatalf("units as %s: %+v, %v\nafter %+v", format, again, err, units)
			}
			again, err = files.ImportRoster(ctx, id, Upload{File: &rosterFile})
			if err != nil || again.Tally != (sale.Tally{Unchanged: members.Added}) {
				t.Fatalf("a roster as %s: %+v, %v\nafter %+v", format, again, err, members)
			}
		}
	}
	if accepted < rounds/2 {
		t.Errorf("only %d of the files were accepted", accepted)
	}
}
