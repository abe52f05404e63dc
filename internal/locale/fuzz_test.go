package locale

import (
	"slices"
	"strings"
	"testing"
)

// Any header gets a language that exists: the fallback, or one that it names. A named language always wins.
func FuzzAcceptLanguage(f *testing.F) {
	catalog := load(f, map[string]string{"languages/de-CH.toml": "", "languages/zh-Hans.toml": "", "languages/zh-Hant.toml": ""})
	for _, seed := range []string{"de-CH,de;q=0.9,en;q=0.8", "zh-TW ; Q=0.5, *", "fr_ca;q=0, de-u-co-phonebk-x-a;q=NaN", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		tag := catalog.Choose("", header, "es")
		asked := slices.ContainsFunc(strings.Split(header, ","), func(entry string) bool {
			wanted, weight, _ := strings.Cut(entry, ";")
			return familyName(strings.TrimSpace(wanted)) == familyName(tag) && strings.TrimSpace(weight) != "q=0"
		})
		if !catalog.Has(tag) || tag != "es" && !asked {
			t.Fatalf("%q gets %q", header, tag)
		}
		if named := catalog.Choose(header, "", ""); !catalog.Has(named) || catalog.Choose("fr", header, "") != "fr" {
			t.Fatalf("%q as a name gets %q, or as a header beats a name", header, named)
		}
	})
}
