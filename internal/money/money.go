// Package money converts between minor units and amounts as people write them.
package money

import (
	"strconv"

	"github.com/bojanz/currency"
)

// Format returns minor units as a plain number, such as 1299.00.
func Format(minor int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minor, code)
	if err != nil { // no currency, or one that has been withdrawn
		return strconv.FormatInt(minor, 10)
	}
	return amount.Number()
}

// Digits is the number of a currency's decimals.
func Digits(code string) uint8 {
	digits, _ := currency.GetDigits(code)
	return digits
}
