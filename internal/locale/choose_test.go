package locale

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheNamedLanguageWinsThenTheHeaderThenTheFallback(t *testing.T) {
	catalog := load(t, map[string]string{
		"languages/pt-BR.toml": "", "languages/fr-CA.toml": "", "languages/zh-Hans.toml": "", "languages/zh-Hant.toml": "",
	})
	for _, c := range []struct{ named, header, fallback, want string }{
		{"de", "fr", "es", "de"},
		{"de-CH", "", "", "de"},
		{"DE_de", "", "", "de"},
		{"fr_ca", "", "", "fr-CA"},
		{"fr-BE", "", "", "fr"},
		{"pt", "", "", "pt-BR"},
		{"zh-TW", "", "", "zh-Hant"},
		{"zh-CN", "", "", "zh-Hans"},
		{"it", "de-CH", "es", "de"},
		{"", "en;q=0.5, it, fr ; Q=0.8, de;q=0.8", "es", "fr"},
		{"", "de;q=0, *", "es", "es"},
		{"", "??, de;q=x, en;q=9, en;q=NaN, fr;q=0.1", "es", "fr"},
		{"", "de," + strings.Repeat("it,", 1000), "es", "de"},
		{"", strings.Repeat("it,", 1000) + "de", "es", "es"},
		{"", strings.Repeat(" ", maxHeader-2) + "de;q=0", "es", "es"},
		{"de-" + strings.Repeat("x", 1000), "", "es-MX", "es"},
		{"../de", "deutsch", "it", "en"},
		{"", "", "", "en"},
	} {
		if got := catalog.Choose(c.named, c.header, c.fallback); got != c.want {
			t.Errorf("Choose(%.40q, %.60q, %q) = %q, want %q", c.named, c.header, c.fallback, got, c.want)
		}
	}
	if !catalog.Has("pt-BR") || catalog.Has("de-CH") {
		t.Error("Has is not exact")
	}
}

func TestJunkAlwaysGetsALanguageThatExists(t *testing.T) {
	catalog := load(t, map[string]string{"languages/de-CH.toml": ""})
	piece := rapid.OneOf(rapid.SampledFrom([]string{"de", "-", "_", "CH", "-u-", "-x-", ",", ";q=", "0.5", "\xff"}), rapid.String())
	junk := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(r *rapid.T) {
		if tag := catalog.Choose("de-"+junk.Draw(r, "named"), junk.Draw(r, "header"), ""); !catalog.Has(tag) {
			r.Fatalf("chose %q", tag)
		}
	})
}

func BenchmarkChoose(b *testing.B) {
	catalog := load(b, nil)
	b.ReportAllocs()
	for b.Loop() {
		catalog.Choose("", "de-CH,de;q=0.9,en-US;q=0.8,en;q=0.7", "en")
	}
}
