package pages

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/pages/view"
)

// list returns a list's settings, which are empty if it has been removed.
func (p *Pages) list(key string) config.List {
	if list := p.Config.List(key); list != nil {
		return *list
	}
	return config.List{}
}

// ownPage is the site's own page for one step, from the first of the lists that has one.
func (p *Pages) ownPage(keys []string, step func(config.List) string) string {
	for _, key := range keys {
		if page := step(p.list(key)); page != "" {
			return page
		}
	}
	return ""
}

// showList takes a wording for a page in a language, which the wording may not have.
func (p *Pages) showList(wording attempt.Wording, language string) view.List {
	list := view.List{
		Key: wording.List, Name: wording.Name, ConsentText: wording.ConsentText, PolicyURL: p.list(wording.List).PolicyURL,
	}
	if wording.Locale != language {
		list.Language = wording.Locale
	}
	return list
}

func (p *Pages) newOffers() map[string][]view.List {
	offers := map[string][]view.List{}
	for _, language := range p.Languages.Tags() {
		for _, wording := range p.Lists.Wordings(language) {
			list := p.showList(wording, language)
			list.Wording, list.AsksFirstName = wording.ID(), p.list(list.Key).AskFirstName
			offers[language] = append(offers[language], list)
		}
	}
	return offers
}

// offered is every list, in the order of the settings. The caller may change it.
func (v *visit) offered() []view.List { return slices.Clone(v.offers[v.language()]) }

// offeredOf ignores keys that name no list.
func (v *visit) offeredOf(keys []string) []view.List {
	return slices.DeleteFunc(v.offered(), func(list view.List) bool { return !slices.Contains(keys, list.Key) })
}
