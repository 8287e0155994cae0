package shop

import (
	"fmt"
	"math"
	"strconv"
)

// colour has red, green and blue, from 0 to 255.
type colour [3]float64

var (
	black = colour{0, 0, 0}
	white = colour{255, 255, 255}
	// These are the backgrounds in base.css on which an accent is hardest to read, by day and by night.
	lightGround = colour{0xe9, 0xf5, 0xed}
	darkGround  = colour{0x1a, 0x2d, 0x21}
)

// readable is a little over the contrast of 4.5 that WCAG asks of text.
const readable = 4.7

// accentStyle gives the main button a sale's colour, and links the nearest shade of it that can be read.
func accentStyle(accent string) string {
	brand, ok := parseColour(accent)
	if !ok {
		return ""
	}
	onBrand := white
	if brand.contrast(black) > brand.contrast(white) {
		onBrand = black
	}
	const style = `:root{--brand:%s;--on-accent:%s;--accent:%s;--tint:var(--card)}` +
		`@media (prefers-color-scheme:dark){:root{--accent:%s}}`
	return fmt.Sprintf(style, brand, onBrand, brand.readableOn(lightGround, black), brand.readableOn(darkGround, white))
}

func parseColour(text string) (c colour, ok bool) {
	if len(text) == len("#rgb") {
		text = string([]byte{'#', text[1], text[1], text[2], text[2], text[3], text[3]})
	}
	if len(text) != len("#rrggbb") {
		return c, false
	}
	n, err := strconv.ParseUint(text[1:], 16, 24)
	return colour{float64(n >> 16), float64(n >> 8 & 0xff), float64(n & 0xff)}, err == nil
}

func (c colour) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }

// readableOn mixes in as little of another colour as it takes.
func (c colour) readableOn(ground, other colour) colour {
	const steps = 50
	for step := range steps {
		var mixed colour
		for i := range mixed {
			mixed[i] = math.Round(c[i] + (other[i]-c[i])*float64(step)/steps)
		}
		if mixed.contrast(ground) >= readable {
			return mixed
		}
	}
	return other
}

// contrast and luminance are as WCAG 2 defines them.
func (c colour) contrast(other colour) float64 {
	a, b := c.luminance()+0.05, other.luminance()+0.05
	return max(a, b) / min(a, b)
}

func (c colour) luminance() (sum float64) {
	for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
		value := c[i] / 255
		if value <= 0.04045 {
			sum += weight * value / 12.92
		} else {
			sum += weight * math.Pow((value+0.055)/1.055, 2.4)
		}
	}
	return sum
}
