package templates

import (
	"math"
	"testing"
)

func TestContrastIsWCAGs(t *testing.T) {
	// #767676 is the lightest grey that passes on white.
	for grey, want := range map[float64]float64{0: 21, 0x76: 4.54, 0x77: 4.48} {
		if got := contrast(rgb{grey, grey, grey}, white); math.Abs(got-want) > 0.005 {
			t.Errorf("grey %v has the contrast %v, want %v", grey, got, want)
		}
	}
}

func TestEveryBrandColourIsReadableInBothThemes(t *testing.T) {
	colors := []string{""}
	for i := range 16 * 16 * 16 {
		colors = append(colors, rgb{float64(i >> 8 * 17), float64(i >> 4 & 15 * 17), float64(i & 15 * 17)}.String())
	}
	for _, color := range colors {
		p, err := NewPalette(color)
		if err != nil || color != "" && p.Light.Fill != color {
			t.Fatalf("%s: %+v, %v", color, p, err)
		}
		for _, pair := range [][2]string{
			{p.Light.OnFill, p.Light.Fill}, {p.Light.Accent, lightPaper.String()},
			{p.Dark.OnFill, p.Dark.Fill}, {p.Dark.Accent, darkCard.String()},
		} {
			text, _ := parseColor(pair[0])
			background, _ := parseColor(pair[1])
			if contrast(text, background) < readable {
				t.Fatalf("%s: %s cannot be read on %s", color, pair[0], pair[1])
			}
		}
	}
}

func TestAMalformedColourIsRefused(t *testing.T) {
	for _, color := range []string{"red", "#fff", "#1f5f4a;x"} {
		if _, err := NewPalette(color); err == nil {
			t.Errorf("%q was taken", color)
		}
	}
}
