package sale

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// withItems fills a sale up to so many items.
func withItems(count int) option {
	return func(s *Sale) {
		for len(s.Items) < count {
			s.Items = append(s.Items, Item{ID: fmt.Sprint(len(s.Items))})
		}
	}
}

func TestNewNamesTheFieldAtFault(t *testing.T) {
	text := func(length int) string { return strings.Repeat("字", length) }
	for name, c := range map[string]struct {
		edit  option
		field string // empty for a good sale
	}{
		"the longest id":       {func(s *Sale) { s.ID = strings.Repeat("a-_9", 16) }, ""},
		"too long an id":       {func(s *Sale) { s.ID = strings.Repeat("a", 65) }, "id"},
		"no id":                {func(s *Sale) { s.ID = "" }, "id"},
		"a capital in the id":  {func(s *Sale) { s.ID = "Drop" }, "id"},
		"a blank title":        {func(s *Sale) { s.Title = " " }, "title"},
		"the longest title":    {func(s *Sale) { s.Title = text(200) }, ""},
		"too long a title":     {func(s *Sale) { s.Title = text(201) }, "title"},
		"line breaks":          {func(s *Sale) { s.Description = "a\r\n\tb" }, ""},
		"a control character":  {func(s *Sale) { s.Description = "a\x00" }, "description"},
		"broken text":          {func(s *Sale) { s.Notice = "\xff" }, "notice"},
		"no opening":           {func(s *Sale) { s.OpensAt = time.Time{} }, "opens_at"},
		"closes as it opens":   {func(s *Sale) { s.ClosesAt = opening.Add(time.Microsecond) }, "closes_at"},
		"closes after 9999":    {func(s *Sale) { s.ClosesAt = opening.AddDate(8000, 0, 0) }, "closes_at"},
		"entry at the opening": {func(s *Sale) { s.EntryOpensAt = opening }, "entry_opens_at"},
		"entry before 1970":    {func(s *Sale) { s.EntryOpensAt = opening.AddDate(-70, 0, 0) }, "entry_opens_at"},
		"the fastest pace":     {paced(1e6), ""},
		"too fast a pace":      {paced(1e6 + 1), "pace"},
		"too slow a pace":      {paced(0.0009), "pace"},
		"a pace of no number":  {paced(math.NaN()), "pace"},
		"an unknown audience":  {func(s *Sale) { s.Audience = "friends" }, "audience"},
		"a short colour":       {func(s *Sale) { s.Accent = "#F60" }, ""},
		"a named colour":       {func(s *Sale) { s.Accent = "red" }, "accent"},
		"a colour with a rule": {func(s *Sale) { s.Accent = "#ff6600;x:y" }, "accent"},
		"a script as a logo":   {func(s *Sale) { s.Logo = "javascript:alert(1)" }, "logo"},
		"a script as terms":    {func(s *Sale) { s.TermsURL = "javascript:alert(1)" }, "terms_url"},
		"data as a picture":    {func(s *Sale) { s.Items[0].Image = "data:text/html,x" }, "items[0].image"},
		"an uploaded image":    {func(s *Sale) { s.Image = PicturePath + "abc" }, ""},
		"a path as an image":   {func(s *Sale) { s.Image = PicturePath + "a/b" }, "image"},
		"a checkout":           {func(s *Sale) { s.CheckoutURL = "https://shop.example/pay" }, ""},
		"not a web address":    {func(s *Sale) { s.CheckoutURL = "ftp://shop.example" }, "checkout_url"},
		"no host":              {func(s *Sale) { s.SignInURL = "https:///in" }, "sign_in_url"},
		"an unknown zone":      {func(s *Sale) { s.TimeZone = "Mars/Olympus" }, "time_zone"},
		"the machine's zone":   {func(s *Sale) { s.TimeZone = "Local" }, "time_zone"},
		"no zone":              {func(s *Sale) { s.TimeZone = "" }, "time_zone"},
		"no limit":             {limited(0), "limit"},
		"a negative hold":      {func(s *Sale) { s.HoldSeconds = -1 }, "hold_seconds"},
		"the most lanes":       {laned(MaxLanes), ""},
		"too many lanes":       {laned(MaxLanes + 1), "lanes"},
		"no lanes":             {laned(0), "lanes"},
		"no items":             {func(s *Sale) { s.Items = nil }, "items"},
		"too many items":       {withItems(MaxItems + 1), "items"},
		"an item twice":        {func(s *Sale) { s.Items = append(s.Items, s.Items[0]) }, "items[1].id"},
		"an unknown kind":      {listed("boxed"), "items[0].kind"},
		"an unknown pick":      {func(s *Sale) { s.Items[0].Pick = "best" }, "items[0].pick"},
		"a counted at random":  {func(s *Sale) { s.Items[0].Pick = PickRandom }, "items[0].pick"},
		"a listed with stock":  {func(s *Sale) { s.Items[0].Kind = KindCodes }, "items[0].stock"},
		"too much stock":       {stocked(MaxStock + 1), "items[0].stock"},
		"a negative price":     {priced(-1), "items[0].price"},
	} {
		t.Run(name, func(t *testing.T) {
			want := accepted
			if c.field != "" {
				want = badField(c.field)
			}
			_, err := New(draft(c.edit))
			expect(t, err, want)
		})
	}
}

func TestNewRoundsTimesAndPace(t *testing.T) {
	local := opening.Add(time.Microsecond).In(time.FixedZone("", 3600))
	f := newFixture(t, paced(1.23456), func(s *Sale) { s.OpensAt = local })
	same(t, "opening", f.Sale.OpensAt, opening)
	same(t, "pace", f.Sale.Pace, 1.235)
}

func TestNames(t *testing.T) {
	for name, c := range map[string]struct {
		text       string
		buyer, key bool
	}{
		"any script":              {"张三 Ü", true, true},
		"128 bytes":               {strings.Repeat("a", 128), true, true},
		"128 characters":          {strings.Repeat("字", 128), false, true},
		"129 characters":          {strings.Repeat("a", 129), false, false},
		"nothing":                 {"", false, false},
		"a line break":            {"a\n", false, false},
		"a replacement character": {"a\uFFFD", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, "a good buyer", CheckBuyer("buyer", c.text) == nil, c.buyer)
			same(t, "a good key", CheckKey(c.text) == nil, c.key)
		})
	}
}

func TestZoneFallsBackToUTC(t *testing.T) {
	for zone, want := range map[string]string{"Asia/Shanghai": "Asia/Shanghai", "Mars/Olympus": "UTC"} {
		terms := Terms{TimeZone: zone}
		same(t, zone, terms.Zone().String(), want)
	}
}
