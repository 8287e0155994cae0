// Package money converts between minor units and amounts as people write them.
package money

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/unicode/norm"
)

// Format returns minor units as a plain number, such as 1299.00.
func Format(minor int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minor, code)
	if err != nil { // no currency, or one that has been withdrawn
		return strconv.FormatInt(minor, 10)
	}
	return amount.Number()
}

// WithCode returns minor units after their currency's code, such as CNY 1299.00.
func WithCode(minor int64, code string) string { return code + " " + Format(minor, code) }

// Codes lists the currencies that are in use, in alphabetical order.
func Codes() []string { return slices.Sorted(slices.Values(currency.GetCurrencyCodes())) }

// Digits is the number of a currency's decimals.
func Digits(code string) uint8 {
	digits, _ := currency.GetDigits(code)
	return digits
}

// The two ways to write a number. A comma before three digits parts thousands, so no text fits both.
var (
	withPoint = regexp.MustCompile(`^(\d{1,13}|[1-9]\d{0,2}([, ]\d{3}){1,4})(\.\d{1,6})?$`)
	withComma = regexp.MustCompile(`^(\d{1,13}|[1-9]\d{0,2}([. ]\d{3}){1,4}),\d{1,2}$`)
)

// Plain rewrites a number such as 1,299.50 or 1.299,50 as 1299.50. It is empty for anything else.
func Plain(text string) string {
	text = norm.NFKC.String(strings.TrimSpace(text))
	switch {
	case withPoint.MatchString(text):
		return strings.NewReplacer(",", "", " ", "").Replace(text)
	case withComma.MatchString(text):
		return strings.NewReplacer(".", "", " ", "", ",", ".").Replace(text)
	}
	return ""
}

// Parse reads an amount such as 19.99. It refuses what it would have to guess or round.
func Parse(text, code string) (minor int64, ok bool) {
	text = norm.NFKC.String(text)
	plain := Plain(text)
	// With three decimals, 1,250 could be either.
	isAmbiguous := Digits(code) == 3 && strings.Contains(text, ",") && !strings.Contains(plain, ".")
	if plain == "" || isAmbiguous {
		return 0, false
	}
	whole, fraction, _ := strings.Cut(plain, ".")
	digits := int(Digits(code))
	if len(fraction) > max(digits, 2) || len(strings.TrimRight(fraction, "0")) > digits {
		return 0, false
	}
	minor, err := strconv.ParseInt(whole+(fraction + "000000")[:digits], 10, 64)
	return minor, err == nil
}
