package sheet

import (
	"math"
	"strings"

	"dibs/internal/sale"
)

// exactDigits is how many digits of a number a spreadsheet keeps. It turns the rest into zeros.
const exactDigits = 15

// roundingCheck notices when more long ids end in zeros than chance explains.
type roundingCheck struct {
	// long counts the ids of over exactDigits, and rounded those with only zeros after them.
	long, rounded float64
	// expected is how many would end so by chance.
	expected float64
	// first is the first that looks rounded.
	first sale.ListRow
}

func (c *roundingCheck) observe(number int, id string) {
	isLongNumber := len(id) > exactDigits && isDigits(id) && id[0] != '0'
	if !isLongNumber {
		return
	}
	c.long++
	c.expected += math.Pow10(exactDigits - len(id))
	if strings.Trim(id[exactDigits:], "0") != "" {
		return
	}
	if c.rounded == 0 {
		c.first = sale.ListRow{Number: number, ID: id}
	}
	c.rounded++
}

func (c *roundingCheck) allRounded() bool { return c.rounded > 0 && c.rounded == c.long }

// beyondChance has two tests, each of which would be wrong for about one file in a thousand.
func (c *roundingCheck) beyondChance() bool {
	if c.allRounded() && math.Pow(c.expected/c.long, c.long) < 0.002 {
		return true
	}
	return c.rounded > 4+2*c.expected
}
