package lists

import (
	"context"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const wordingsEntry = store.WordingsEntry

// Languages picks one of the available languages.
type Languages interface {
	// Choose prefers the named one, then the header's, then the fallback.
	Choose(named, acceptLanguage, fallback string) string
}

// Form is what a reader was asked, and in which words.
type Form struct {
	// Lists are keys. Where there is one list, none need be named.
	Lists                  []string
	Locale, AcceptLanguage string
	// Wordings are the IDs of the very words that were shown. Failing that,
	// FormVersion picks the latest with that label, and failing that they are today's.
	Wordings    []string
	FormVersion string
}

// Language is the one that a form's pages and mails are in.
func (c *Catalog) Language(form Form) string {
	current, fallback := c.Current(), c.File.Locale
	if len(form.Lists) == 0 && len(current.Active) == 1 {
		fallback = current.Active[0].Wording.Locale
	} else if len(form.Lists) > 0 && current.Get(form.Lists[0]) != nil {
		fallback = current.Get(form.Lists[0]).Wording.Locale
	}
	return c.ChooseLanguage(form.Locale, form.AcceptLanguage, fallback)
}

// ChooseLanguage is Languages.Choose, or the fallback where there are no languages.
func (c *Catalog) ChooseLanguage(named, acceptLanguage, fallback string) string {
	if c.Languages == nil {
		return fallback
	}
	return c.Languages.Choose(named, acceptLanguage, fallback)
}

// rememberWordings stores a list's wordings, so that a form that still shows them after a change is understood.
// It returns those that are new and have the version of another text.
func rememberWordings(tx *txn.Tx, list *List) (relabelled []attempt.Wording) {
	known := txn.Entry[[]attempt.Wording](tx, wordingsEntry)
	for _, today := range list.Wordings() {
		if !slices.Contains(*known, today) && slices.ContainsFunc(*known, today.ReusesVersionOf) {
			relabelled = append(relabelled, today)
		}
		*known = append(slices.DeleteFunc(*known, func(w attempt.Wording) bool { return w == today }), today)
	}
	return relabelled
}

// WordingsShown returns the wording that a form showed of each list that it asks for, in the order of the settings.
func (c *Catalog) WordingsShown(ctx context.Context, form Form, language string) ([]attempt.Wording, error) {
	lists, err := c.Requested(form.Lists)
	if err != nil {
		return nil, err
	}
	shown, understood := form.match(lists, language, nil)
	if understood {
		return shown, nil
	}
	var known []attempt.Wording
	if err := c.Commits.LoadEntry(ctx, wordingsEntry, &known); err != nil {
		return nil, err
	}
	shown, understood = form.match(lists, language, known)
	if !understood {
		field := "form_version"
		if len(form.Wordings) > 0 {
			field = "wordings"
		}
		return nil, input.Invalid(field, "This form states a wording that the list has never had. "+
			"Load the page again; if it is yours, check its "+field+".")
	}
	return shown, nil
}

// match looks among today's wordings, and then among the earlier ones, latest first.
func (f Form) match(lists []*List, language string, earlier []attempt.Wording) (shown []attempt.Wording, understood bool) {
	stated, matched := len(f.Wordings) > 0 || strings.TrimSpace(f.FormVersion) != "", 0
	earlierOf := map[string][]attempt.Wording{}
	for _, wording := range earlier {
		earlierOf[wording.List] = append(earlierOf[wording.List], wording)
	}
	for _, list := range lists {
		wording, found := list.In(language), false
		if stated {
			candidates := slices.Concat(earlierOf[list.Key], list.Wordings())
			if match := f.best(language, candidates); match != nil {
				wording, found = *match, true
			}
		}
		shown = append(shown, wording)
		if found {
			matched++
		}
	}
	// Lists have labels of their own, so once all wordings are known, one label need not fit them all. IDs must.
	return shown, !stated || matched == len(lists) || earlier != nil && matched > 0 && len(f.Wordings) == 0
}

func (f Form) best(language string, candidates []attempt.Wording) (best *attempt.Wording) {
	bestFit := 0
	for i, w := range candidates {
		fit := 0
		switch {
		case len(f.Wordings) > 0:
			if slices.Contains(f.Wordings, w.ID()) {
				fit = 1
			}
		case w.FormVersion == strings.TrimSpace(f.FormVersion) && w.Locale == language:
			fit = 2
		case w.FormVersion == strings.TrimSpace(f.FormVersion):
			fit = 1
		}
		if fit > 0 && fit >= bestFit {
			best, bestFit = &candidates[i], fit
		}
	}
	return best
}
