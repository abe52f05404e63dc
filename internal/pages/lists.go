package pages

import (
	"cmp"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/pages/view"
)

// site is a snapshot of the lists, with all that is made from it. A visit keeps the one that it began with.
type site struct {
	snapshot *lists.Snapshot
	renderer *view.Renderer
	headers  pageHeaders
	// forms are the active lists as today's forms show them, by language.
	forms map[string][]view.List
}

// follow prepares the site for the visits that come after a change.
func (p *Pages) follow(snapshot *lists.Snapshot) {
	publisher, shown := snapshot.Publisher, p.Renderer.Site()
	shown.Name, shown.LogoURL, shown.HasSignup = publisher.Name, publisher.LogoURL, len(snapshot.Active) > 0
	renderer, err := p.Renderer.With(shown, publisher.Color)
	if err != nil {
		p.Log.Error("pages keep the look of the settings file", "error", err)
		renderer = p.Renderer
	}
	s := &site{
		snapshot: snapshot, renderer: renderer, headers: p.newHeaders(snapshot), forms: map[string][]view.List{},
	}
	for _, language := range p.Languages.Tags() {
		for _, list := range snapshot.Active {
			wording := list.In(language)
			form := s.showList(wording, language)
			form.Wording, form.AsksFirstName = wording.ID(), list.AskFirstName
			s.forms[language] = append(s.forms[language], form)
		}
	}
	p.latest.Store(s)
}

var noList = &lists.List{}

// list returns a list with empty settings for a key that names none.
func (s *site) list(key string) *lists.List { return cmp.Or(s.snapshot.Get(key), noList) }

// ownPage is the site's own page for one step, from the first of the lists that has one.
func (s *site) ownPage(keys []string, step func(*lists.List) string) string {
	for _, key := range keys {
		if page := step(s.list(key)); page != "" {
			return page
		}
	}
	return ""
}

func pendingURL(list *lists.List) string   { return list.PendingURL }
func confirmedURL(list *lists.List) string { return list.ConfirmedURL }

// showList takes a wording for a page in a language, which the wording may not have.
func (s *site) showList(wording attempt.Wording, language string) view.List {
	list := view.List{
		Key: wording.List, Name: wording.Name, ConsentText: wording.ConsentText, PolicyURL: s.list(wording.List).PolicyURL,
	}
	if wording.Locale != language {
		list.Language = wording.Locale
	}
	return list
}

// offered is every active list, in the snapshot's order. The caller may change it.
func (v *visit) offered() []view.List { return slices.Clone(v.forms[v.language()]) }

// offeredOf ignores keys that name no active list.
func (v *visit) offeredOf(keys []string) []view.List {
	return slices.DeleteFunc(v.offered(), func(list view.List) bool { return !slices.Contains(keys, list.Key) })
}
