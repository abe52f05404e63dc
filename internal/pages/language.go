package pages

import (
	"cmp"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
)

// The URLs of English pages name no language. Where the browser or the settings
// would pick another, this cookie keeps the next page in English.
const englishCookie, englishCookieLife = "assent_english", time.Hour

// language is the one that is named, or else the browser's, or else the list's or the site's.
func (v *visit) language() string {
	if v.chosenLanguage != "" {
		return v.chosenLanguage
	}
	named, accepted := v.body.Locale, v.r.Header.Get("Accept-Language")
	if named == "" && v.flow != (flow{}) && len(v.r.CookiesNamed(englishCookie)) > 0 {
		named = locale.English
	}
	if v.flow == verification {
		v.chosenLanguage = v.Languages.Choose(named, accepted, v.Config.File.Locale)
	} else {
		v.chosenLanguage = v.Lists.Language(lists.Form{Lists: v.body.ListKeys(), Locale: named, AcceptLanguage: accepted})
	}
	return v.chosenLanguage
}

// useLanguage sets the response's language to an attempt's, which overrides the request's.
func (v *visit) useLanguage(language string) {
	v.body.Locale, v.chosenLanguage = cmp.Or(language, v.body.Locale), ""
}

func (v *visit) say(message string, arguments ...any) string {
	return v.Languages.Language(v.language()).MustText(message, arguments...)
}

// keepLanguage carries a language that the request named over to the page that a redirect leads to.
func (v *visit) keepLanguage(to string) string {
	switch {
	case v.body.Locale == "":
	case v.language() != locale.English && strings.Contains(to, "?"):
		return to + "&locale=" + v.language()
	case v.language() != locale.English:
		return to + "?locale=" + v.language()
	case v.Languages.Choose("", v.r.Header.Get("Accept-Language"), v.otherDefault()) != locale.English:
		v.setCookie(englishCookie, "1", englishCookieLife)
	}
	return to
}

// otherDefault is a default language that is not English, if the site or a list has one.
func (v *visit) otherDefault() string {
	for _, list := range v.snapshot.All {
		if list.Locale != "" && list.Locale != locale.English {
			return list.Locale
		}
	}
	return v.Config.File.Locale
}
