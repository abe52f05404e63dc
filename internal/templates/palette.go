package templates

import (
	"fmt"
	"math"
)

// Palette is a brand's colour made fit for the light and the dark theme. Each value is #rrggbb.
type Palette struct{ Light, Dark Theme }

// Theme is the brand's colours on one background.
type Theme struct {
	// Fill is a button's background, and OnFill the text on it.
	Fill, OnFill string
	// Accent can be read on the theme's background, as a link or a line.
	Accent string
}

type rgb [3]float64

var (
	black, white = rgb{0, 0, 0}, rgb{255, 255, 255}
	// The backgrounds of each theme that are hardest to read on.
	lightPaper, darkCard = rgb{0xf6, 0xf4, 0xef}, rgb{0x20, 0x1f, 0x1c}

	assentPalette = Palette{
		Light: Theme{Fill: "#1f5f4a", OnFill: "#ffffff", Accent: "#1f5f4a"},
		Dark:  Theme{Fill: "#6fcfa9", OnFill: "#161614", Accent: "#6fcfa9"},
	}
)

// readable is the contrast that WCAG 2.2, 1.4.3 asks of text.
const readable = 4.5

// NewPalette takes #rrggbb in lower case, or "" for Assent's own green.
func NewPalette(color string) (Palette, error) {
	if color == "" {
		return assentPalette, nil
	}
	brand, ok := parseColor(color)
	if !ok {
		return Palette{}, fmt.Errorf("the colour %q is not #rrggbb", color)
	}
	// White alone would turn a dark colour grey, like a button that is disabled.
	onDark := brand.readableOn(darkCard, brand.brightest()).readableOn(darkCard, white)
	return Palette{Light: newTheme(brand, brand.readableOn(lightPaper, black)), Dark: newTheme(onDark, onDark)}, nil
}

func parseColor(color string) (rgb, bool) {
	var r, g, b uint8
	_, err := fmt.Sscanf(color, "#%02x%02x%02x", &r, &g, &b)
	parsed := rgb{float64(r), float64(g), float64(b)}
	return parsed, err == nil && parsed.String() == color
}

// newTheme relies on one of black and white being readable on any colour.
func newTheme(fill, accent rgb) Theme {
	text := white
	if contrast(fill, white) < readable {
		text = black
	}
	return Theme{Fill: fill.String(), OnFill: text.String(), Accent: accent.String()}
}

// readableOn mixes in no more of another colour than it must.
func (c rgb) readableOn(background, towards rgb) rgb {
	mixed := c
	for percent := 1.0; percent <= 100 && contrast(mixed, background) < readable; percent++ {
		for i := range mixed {
			mixed[i] = math.Round(c[i] + (towards[i]-c[i])*percent/100)
		}
	}
	return mixed
}

// brightest is the same hue at full brightness.
func (c rgb) brightest() rgb {
	scale := 255 / max(c[0], c[1], c[2], 1)
	return rgb{c[0] * scale, c[1] * scale, c[2] * scale}
}

func contrast(a, b rgb) float64 {
	x, y := a.luminance()+0.05, b.luminance()+0.05
	return max(x, y) / min(x, y)
}

// luminance is WCAG's relative luminance.
func (c rgb) luminance() (sum float64) {
	for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
		if channel := c[i] / 255; channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func (c rgb) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }
