package staff

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"dibs/internal/i18n"
	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

// maxValue is in bytes. The history keeps only the beginning of a longer value.
const maxValue = 300

// Change is what became of one field, which has the API's name. It is stored as JSON.
// A time is in RFC 3339, a switch is true or false, and a list has commas between its parts.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// fieldValue is a field as the history writes it.
type fieldValue struct{ name, text string }

func differences(before, after []fieldValue) (changes []Change) {
	for i, old := range before {
		if now := after[i]; now.text != old.text {
			changes = append(changes, Change{old.name, cleanLine(old.text, maxValue), cleanLine(now.text, maxValue)})
		}
	}
	return changes
}

// TermChanges lists what an edit does to a sale's terms.
func TermChanges(before, after *sale.Terms) []Change {
	return differences(termValues(before), termValues(after))
}

func termValues(t *sale.Terms) []fieldValue {
	return []fieldValue{
		{"paused", strconv.FormatBool(t.Paused)}, {"notice", t.Notice},
		{"title", t.Title}, {"description", t.Description}, {"image", t.Image}, {"logo", t.Logo},
		{"accent", t.Accent}, {"terms_url", t.TermsURL},
		{"time_zone", t.TimeZone}, {"entry_opens_at", timeText(t.EntryOpensAt)},
		{"opens_at", timeText(t.OpensAt)}, {"closes_at", timeText(t.ClosesAt)},
		{"limit", numberText(t.Limit)}, {"pace", numberText(t.Pace)}, {"waitlist", strconv.FormatBool(t.Waitlist)},
		{"currency", t.Currency}, {"hold_seconds", numberText(t.HoldSeconds)},
		{"payment", listText(t.Payment)}, {"checkout_url", t.CheckoutURL},
		{"audience", string(t.Audience)}, {"sign_in", listText(t.Ways())}, {"sign_in_url", t.SignInURL},
		{"email_domains", listText(t.EmailDomains)}, {"challenge", numberText(t.LargestNumber())},
		{"notify", strconv.FormatBool(t.Notify)}, {"mail_language", string(i18n.Match(t.MailLanguage))},
		{"groups", groupsText(t)}, {"ranked", strconv.FormatBool(t.Ranked)},
		{"beacon", strconv.FormatBool(t.Beacon != nil)}, {"redeem", strconv.FormatBool(t.Redeem)},
	}
}

// groupsText has each group's name, with its priority or its opening.
func groupsText(t *sale.Terms) string {
	names := make([]string, len(t.Groups))
	for i, g := range t.Groups {
		names[i] = g.Name()
		switch {
		case g.Priority != 0:
			names[i] += " (" + numberText(g.Priority) + ")"
		case !g.OpensAt.IsZero():
			names[i] += g.OpensAt.In(t.Zone()).Format(" (2006-01-02 15:04 MST)")
		}
	}
	return listText(names)
}

// ItemChanges lists what an edit does to an item, whose price is in a currency.
func ItemChanges(before, after *sale.Item, currency string) []Change {
	values := func(i *sale.Item) []fieldValue {
		return []fieldValue{
			{"title", i.Title}, {"price", money.WithCode(i.Price, currency)},
			{"description", i.Description}, {"image", i.Image},
			{"groups", listText(i.Groups)}, {"limit", numberText(i.Limit)},
			{"opens_at", timeText(i.OpensAt)}, {"closes_at", timeText(i.ClosesAt)},
			{"releases", numberText(i.ComingUnits())},
		}
	}
	return differences(values(before), values(after))
}

// MemberChanges lists what a correction does to somebody on a roster. It leaves out their code, which is secret.
func MemberChanges(before, after sale.Member) []Change {
	values := func(m sale.Member) []fieldValue {
		return []fieldValue{{"name", m.Name}, {"email", m.Email}, {"groups", listText(m.Groups.List())}}
	}
	return differences(values(before), values(after))
}

// DeadlineChange is the move of an order's deadline.
func DeadlineChange(from, to time.Time) []Change {
	return []Change{{"expires_at", timeText(from), timeText(to)}}
}

// StatusChange is the change of an order's status. The old one is empty if it is not known.
func StatusChange(from, to sale.Status) []Change {
	return []Change{{"status", string(from), string(to)}}
}

// SwapChange is the exchange of one of an order's units. The order is as it was before.
func SwapChange(order sale.Order, swap sale.Swap) []Change {
	return []Change{{"unit", cmp.Or(swap.From, string(order.Units)), swap.To}}
}

// RetirementChange is the withholding of a unit, or its return.
func RetirementChange(isRetired bool) []Change {
	return []Change{{"retired", strconv.FormatBool(!isRetired), strconv.FormatBool(isRetired)}}
}

// UploadChange counts the rows that a file added or changed.
func UploadChange(rows int) []Change {
	return []Change{{"rows", "", strconv.Itoa(rows)}}
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func numberText[T int64 | float64](number T) string {
	if number == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(number), 'f', -1, 64)
}

func listText[T ~string](list []T) string {
	texts := make([]string, len(list))
	for i, text := range list {
		texts[i] = string(text)
	}
	return strings.Join(texts, ", ")
}
