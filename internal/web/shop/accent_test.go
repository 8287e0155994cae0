package shop

import (
	"fmt"
	"math"
	"regexp"
	"testing"

	"dibs/internal/web"
)

func TestContrastIsThatOfWCAG(t *testing.T) {
	for text, want := range map[string]float64{"#000": 21, "#fff": 1, "#767676": 4.54, "#00F": 8.59, "#f00": 4} {
		c, _ := parseColour(text)
		if got := c.contrast(white); math.Abs(got-want) > 0.01 {
			t.Errorf("%s on white has %.2f, want %.2f", text, got, want)
		}
	}
}

func coloursIn(text, before string) (colours []colour) {
	for _, match := range regexp.MustCompile(before+`(#[0-9a-f]+)`).FindAllStringSubmatch(text, -1) {
		c, _ := parseColour(match[1])
		colours = append(colours, c)
	}
	return colours
}

func TestEveryAccentCanBeRead(t *testing.T) {
	grounds := coloursIn(web.BaseStyle, `--(?:page|card|good-tint): `)
	if len(grounds) != 6 {
		t.Fatalf("the style has the backgrounds %v", grounds)
	}
	for n := range 1 << 12 {
		accent := fmt.Sprintf("#%03x", n)
		made := coloursIn(accentStyle(accent), ":")
		brand, onBrand, byDay, byNight := made[0], made[1], made[2], made[3]
		least := brand.contrast(onBrand)
		for i := range 3 {
			least = min(least, byDay.contrast(grounds[i]), byNight.contrast(grounds[3+i]))
		}
		if least < 4.5 {
			t.Errorf("%s gives %v, with a contrast of %.2f", accent, made, least)
		}
	}
}
