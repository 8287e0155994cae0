package console

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"dibs/internal/i18n/money"
	"dibs/internal/sale"
)

const localTime = "2006-01-02T15:04"

var timeFields = []string{"opens_at", "closes_at", "entry_opens_at"}

// termsForm returns a sale's terms as its form has them.
func termsForm(t *sale.Terms) url.Values {
	local := func(moment time.Time) string {
		if moment.IsZero() {
			return ""
		}
		return moment.In(t.Zone()).Format(localTime)
	}
	number := func(n float64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return url.Values{
		"title": {t.Title}, "description": {t.Description}, "notice": {t.Notice}, "image": {t.Image}, "time_zone": {t.TimeZone},
		"opens_at": {local(t.OpensAt)}, "closes_at": {local(t.ClosesAt)}, "entry_opens_at": {local(t.EntryOpensAt)},
		"mode": {map[bool]string{true: "first", false: "draw"}[t.EntryOpensAt.IsZero()]}, "audience": {string(t.Audience)},
		"limit": {strconv.FormatInt(t.Limit, 10)}, "hold_seconds": {number(float64(t.HoldSeconds) / 60)}, "pace": {number(t.Pace)},
		"currency": {t.Currency}, "checkout_url": {t.CheckoutURL}, "sign_in_url": {t.SignInURL},
		"waitlist": {strconv.FormatBool(t.Waitlist)}, "paused": {strconv.FormatBool(t.Paused)},
	}
}

// changed lists the fields that the operator changed in a form. It refuses one that a colleague has changed since the form was opened.
func (v *visit) changed(current url.Values) (names []string, err error) {
	was, _ := url.ParseQuery(v.Form.Get("was"))
	rezoned := v.Form.Has("time_zone") && typed(v.Form, "time_zone") != typed(was, "time_zone")
	for _, name := range slices.Sorted(maps.Keys(current)) {
		now, mine := typed(current, name), typed(v.Form, name)
		// The form's times are in the form's zone, so another zone changes them all.
		moved := rezoned && slices.Contains(timeFields, name)
		switch {
		case !v.Form.Has(name), !moved && (mine == now && !v.Form.Has(name+"_offset") || was.Has(name) && mine == typed(was, name)):
		case was.Has(name) && typed(was, name) != now:
			was.Set(name, now)
			v.Form.Set("was", was.Encode())
			return nil, &sale.Error{Code: sale.CodeConflict, Field: name, Detail: `Somebody has changed this to "` + now + `" meanwhile. Save again to replace it with yours.`}
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

// readTerms applies some fields of the form.
func (v *visit) readTerms(t *sale.Terms, names []string) (err error) {
	if slices.Contains(names, "time_zone") {
		if t.TimeZone = typed(v.Form, "time_zone"); sale.CheckZone(t.TimeZone) != nil {
			return sale.CheckZone(t.TimeZone)
		}
	}
	texts := map[string]*string{
		"title": &t.Title, "description": &t.Description, "notice": &t.Notice, "image": &t.Image, "currency": &t.Currency,
		"checkout_url": &t.CheckoutURL, "sign_in_url": &t.SignInURL, "audience": (*string)(&t.Audience),
	}
	times := map[string]*time.Time{"opens_at": &t.OpensAt, "closes_at": &t.ClosesAt, "entry_opens_at": &t.EntryOpensAt}
	for _, name := range names {
		text := typed(v.Form, name)
		number, notNumber := strconv.ParseFloat(cmp.Or(text, "0"), 64)
		switch {
		case texts[name] != nil:
			*texts[name] = text
		case times[name] != nil:
			*times[name], err = v.readTime(name, t.Zone())
		case name == "limit":
			t.Limit, err = wholeNumber(name, text)
		case name == "waitlist":
			t.Waitlist = text == "true"
		case name == "paused":
			t.Paused = text == "true"
		case (name == "pace" || name == "hold_seconds") && (notNumber != nil || !(number >= 0 && number <= 500_000)):
			err = sale.Invalid(name, "must be a number from 0 to 500000, or empty")
		case name == "pace":
			t.Pace = number
		case name == "hold_seconds":
			t.HoldSeconds = int64(math.Round(number * 60))
		}
		if err != nil {
			return err
		}
	}
	switch mode := v.Form.Get("mode"); {
	case t.OpensAt.IsZero():
		return sale.Invalid("opens_at", "is required")
	case mode == "first" && (slices.Contains(names, "mode") || slices.Contains(names, "entry_opens_at")):
		t.EntryOpensAt = time.Time{}
	case mode == "draw" && t.EntryOpensAt.IsZero() && (slices.Contains(names, "mode") || slices.Contains(names, "entry_opens_at")):
		return sale.Invalid("entry_opens_at", "is required")
	}
	return nil
}

// readTime reads a time on a zone's clocks, which skip an hour in spring and repeat one in autumn.
func (v *visit) readTime(name string, zone *time.Location) (time.Time, error) {
	text := typed(v.Form, name)
	if text == "" {
		return time.Time{}, nil
	}
	wall, err := time.Parse(localTime, text)
	if err != nil {
		return wall, sale.Invalid(name, "must be a date and a time")
	}
	var moments []time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		if t := wall.Add(-time.Duration(offset) * time.Second).In(zone); t.Format(localTime) == text && !slices.ContainsFunc(moments, t.Equal) {
			moments = append(moments, t)
		}
	}
	switch len(moments) {
	case 0:
		return wall, sale.Invalid(name, "time does not exist in %s, because the clocks go forward then. Choose another", zone)
	case 1:
		return moments[0], nil
	}
	v.choices[name] = []string{moments[0].Format("-07:00"), moments[1].Format("-07:00")}
	if chosen := slices.Index(v.choices[name], v.Form.Get(name+"_offset")); chosen >= 0 {
		return moments[chosen], nil
	}
	return wall, sale.Invalid(name, "time happens twice in %s, because the clocks go back then. Choose which is meant; the first is the earlier", zone)
}

func itemForm(item sale.Item, currency string) url.Values {
	return url.Values{"item_title": {item.Title}, "price": {money.Format(item.Price, currency)}}
}

// readItem applies some fields of the form.
func (v *visit) readItem(item *sale.Item, currency string, names ...string) (err error) {
	for _, name := range names {
		switch text := typed(v.Form, name); name {
		case "item_title":
			item.Title = text
		case "kind":
			kind, pick, _ := strings.Cut(text, " ")
			item.Kind, item.Pick = sale.Kind(kind), sale.Pick(pick)
		case "stock":
			if !item.Kind.Listed() {
				item.Total, err = wholeNumber(name, text)
			}
		case "price":
			var ok bool
			currency = strings.ToUpper(currency)
			if item.Price, ok = money.Parse(cmp.Or(text, "0"), currency); currency == "" && (!ok || item.Price > 0) {
				return sale.Invalid(name, "needs a currency. Give the sale one, or leave the price empty")
			} else if !ok {
				return sale.Invalid(name, "must be an amount such as %s, with no more decimals than that", money.Format(1999, currency))
			}
		}
	}
	return err
}
