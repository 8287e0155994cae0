package lists

import (
	"fmt"
	"strings"
	"testing"

	"dibs/internal/i18n"
	"dibs/internal/lists/sheet"
	"dibs/internal/sale"
)

// readAssignments returns a file's rows as buyer/item/unit/quantity, and its faults and warnings.
func readAssignments(s *sale.Sale, file string, skipMissing bool) (rows, said string) {
	table, err := sheet.Read(strings.NewReader(file), assignmentOptions())
	if err != nil {
		return "refused", err.Error()
	}
	r := &assignmentReader{table: table, sale: s, skipMissing: skipMissing, lookalikes: map[string][]sale.Member{}}
	for _, buyer := range []string{"ann", "00123"} {
		r.lookalikes[sale.LooseID(buyer)] = []sale.Member{{Buyer: buyer}}
	}
	if err := r.findColumns(Upload{}); err != nil {
		return "refused", err.Error()
	}
	r.readRows()
	var all []string
	for _, a := range r.assignments {
		all = append(all, fmt.Sprintf("%s/%s/%s/%d", a.Buyer, a.Item, a.Unit, a.Quantity))
	}
	for _, fault := range r.faults {
		said += "Fault: " + fault.Message.String()
	}
	return strings.Join(all, " "), said + strings.Join(i18n.English.SayAll(table.Warnings), " ")
}

func TestReadingAssignments(t *testing.T) {
	const orders = "id,buyer,name,item,status,units,quantity,item_title\n"
	for _, c := range []struct {
		file, want, says string
		skipMissing      bool
	}{
		{file: "Student ID,Building,Locker\n123,north hall,A1\nANN,item-2,A1", want: "00123/item-1/A1/1 ann/item-2/A1/1"},
		{file: "学号,柜号\nann,A1；A2\nann,A3", want: "ann//A1/1 ann//A2/1 ann//A3/1"},
		{file: "buyer,item,quantity\nann,Towel,２\n00123,towel,", want: "ann/towel//2 00123/towel//1"},
		{file: "buyer,item,quantity\nann,towel,two", says: "Fault: Row 2: its quantity"},
		{file: "buyer,item,quantity\nann,towel,2.0", want: "ann/towel//2"},
		{file: "buyer,item,quantity\nann,towel,2.5", says: "Fault: Row 2: its quantity"},
		{file: "buyer,item,quantity\nann,towel,2.000", says: "Fault: Row 2: its quantity"},
		{file: "buyer,item,status\nann,towel,Confirmed\n00123,towel,cancelled", want: "ann/towel//1", says: "not confirmed"},
		{file: "buyer,item,quantity\nann,towel,0", says: "Fault: Row 2: its quantity"},
		{file: "buyer,unit\nann,\n00123,A1", want: "00123//A1/1", says: "Row 2 names no unit"},
		{file: "buyer,unit\nbob,A1", says: "Fault: Row 2"},
		{file: "buyer,unit\nbob,A1\nann,A2", skipMissing: true, want: "ann//A2/1", says: "was left out"},
		{file: "buyer,unit,status\nann,A1,Enrolled", want: "ann//A1/1"},
		{file: "buyer,Name,Building,Room\nann,Ann,North Hall,A1", want: "ann/item-1//1", says: `next free one. If one of "Room"`},
		{file: "buyer,name\nann,Ann", want: "refused", says: "no column of units or items"},
		{file: orders + "o1,ann,,item-1,cancelled,,1,\no2,ann,,item-1,confirmed,A1; A2,2,", want: "ann/item-1/A1/1 ann/item-1/A2/1", says: "not confirmed"},
		{file: orders + "o1,ann,,item-1,confirmed,A1,1,South Hall", want: "ann/item-2/A1/1"},
		{file: orders + "o1,ann,,towel,confirmed,CODE-1,1,\no2,ann,,towel,confirmed,,1,", want: "ann/towel//1 ann/towel//1"},
		// Last year's first item was another building, which this sale does not have.
		{file: orders + "o1,ann,,item-1,confirmed,A1,1,Old Hall", want: "ann/item-1/A1/1", says: `"Old Hall"`},
	} {
		got, said := readAssignments(halls(), c.file, c.skipMissing)
		if got != c.want || !strings.Contains(said, c.says) || (c.says == "" && said != "") {
			t.Errorf("%q\n gives %s, and says %q\n want  %s, and %q", c.file, got, said, c.want, c.says)
		}
	}
}

func TestAnIDTellsApartItemsThatShareATitle(t *testing.T) {
	s := halls()
	s.Items[1].Title = "North Hall"
	got, said := readAssignments(s, "buyer,item,units,item_title\nann,item-2,A1,North Hall", false)
	if got != "ann/item-2/A1/1" || said != "" {
		t.Errorf("it gives %s, and says %q", got, said)
	}
}
