package view

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/templates"
)

// check verifies that an operator's pages have everything that the flows and consent depend on.
func (r *Renderer) check(languages *locale.Catalog) error {
	for _, file := range r.files.own() {
		if err := checkNothingInline(file); err != nil {
			return err
		}
	}
	for _, tag := range languages.Tags() {
		for _, state := range append(States(languages.Language(tag), nil), operatorStates()...) {
			if challenge, isOne := state.Page.(Challenge); isOne {
				challenge.Challenge = sampleID // a preview has none, so that it stays put
				state.Page = challenge
			}
			var markup strings.Builder
			if err := r.Render(&markup, tag, state.Page); err != nil {
				return err
			}
			if err := r.checkPage(readDocument(markup.String()), tag, state.Page); err != nil {
				return r.files.fileAtFault(state.Page.file()).Errorf("%v (in the state %s, language %s)", err, state.Name, tag)
			}
		}
	}
	return nil
}

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-? ?/\*.*?\*/ ?-?\}\}`)
	inlineCode      = regexp.MustCompile(`(?i)<style\b|<script\b[^>]*>\s*[^\s<]|<[a-z][^<>]*\s(?:style|on[a-z]+)\s*=`)
)

// checkNothingInline reports at startup the inline code that a browser would block, and report only in its console.
func checkNothingInline(file templates.File) error {
	text := templateComment.ReplaceAllStringFunc(file.Text, func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
	if found := inlineCode.FindStringIndex(text); found != nil && strings.HasSuffix(file.Name, ".html") {
		return file.ErrorfAt(1+strings.Count(text[:found[1]], "\n"),
			"the content policy blocks inline styles and scripts; put styles in pages/custom.css")
	}
	return nil
}

func (r *Renderer) checkPage(d document, language string, page Page) error {
	if strings.TrimSpace(d.text) == "" {
		return errors.New("the page shows nothing")
	}
	base := r.site.Base
	switch page := page.(type) {
	case Signup:
		return d.checkSignup(base+SubscribePath, page.Lists, language)
	case Challenge:
		return cmp.Or(d.checkFirstForm(base+page.Path, page.Fields, "solution", WaitsField),
			d.checkChallenge(page, base+r.assets.path("form.js")))
	case Line:
		return d.checkLine(base, page)
	case Confirm:
		return d.checkConfirm(base, page)
	case Code:
		return d.checkFirstForm(base+"/api/"+string(page.Flow)+"/code", nil, "email", "code")
	case Invalid:
		if page.AttemptID != "" {
			return d.checkFirstForm(base+"/api/newsletter/renew", url.Values{"attempt": {page.AttemptID}})
		}
	case Move:
		return d.checkMove(base, page)
	case PersonalData:
		return d.checkPersonalData(base, page)
	case Preferences:
		return d.checkPreferences(base+page.Path, page, language)
	}
	return nil
}

// checkFirstForm requires the page's first form to send the values unchanged, and to have the other fields.
func (d document) checkFirstForm(action string, values url.Values, fields ...string) error {
	if len(d.forms) == 0 || d.forms[0].action != action {
		return fmt.Errorf("the page's first form must post to %s", action)
	}
	return d.forms[0].check(values, fields...)
}

func (d document) checkConfirm(base string, page Confirm) error {
	var fields []string
	if page.NeedsCode {
		fields = []string{"code"}
	}
	switch err := d.checkFirstForm(base+"/api/"+string(page.Flow)+"/confirm",
		url.Values{"attempt": {page.AttemptID}}, fields...); {
	case err != nil:
		return err
	case d.refreshes || len(d.scripts) > 0:
		return errors.New("the page must have no script or refresh, or a mail scanner could confirm")
	case !strings.Contains(d.text, page.Email):
		return errors.New("the page must show .Page.Email")
	}
	return d.checkWordings(page.Lists)
}

func (d document) checkChallenge(page Challenge, script string) error {
	if !slices.Contains(d.scripts, script) || d.challenge != page.Challenge {
		return errors.New(`the page must load {{script}}, and its field solution must have data-challenge="{{.Page.Challenge}}"`)
	}
	return nil
}

func (d document) checkSignup(action string, lists []List, language string) error {
	i := slices.IndexFunc(d.forms, func(f form) bool { return f.action == action })
	if i < 0 {
		return fmt.Errorf("the page must have a form that posts to %s", action)
	}
	return cmp.Or(d.forms[i].check(nil, "email"), d.forms[i].checkConsent(lists, language), d.checkWordings(lists))
}

// CheckFields verifies that a list's signup form has an input for each of the fields, in every language.
// The start cannot require that of every page: one written before lists had fields still serves a list without any.
func (r *Renderer) CheckFields(list List, fields []Field) error {
	for _, tag := range r.languages.Tags() {
		page := Signup{Lists: []List{list}, Fields: fields}
		var markup strings.Builder
		if err := r.Render(&markup, tag, page); err != nil {
			return err
		}
		forms := readDocument(markup.String()).forms
		for _, field := range fields {
			sendsField := func(f form) bool { return f.action == r.site.Base+SubscribePath && f.ticked.Has(field.Name()) }
			if !slices.ContainsFunc(forms, sendsField) {
				return r.files.fileAtFault(page.file()).Errorf("the form lacks the field %s", field.Name())
			}
		}
	}
	return nil
}

func (d document) checkPreferences(action string, page Preferences, language string) error {
	leaving := map[string]url.Values{
		"leave?": {"action": {string(Leave)}, "list": {page.Own.Key}}, "leave all?": {"action": {string(LeaveAll)}},
	}
	if values := leaving[page.Topic()]; values != nil {
		if err := d.checkFirstForm(action, values); err != nil {
			return err
		}
	}
	for _, f := range d.forms {
		if f.untouched.Get("action") == string(Join) {
			lists := slices.DeleteFunc(slices.Clone(page.Open), func(list List) bool {
				return list.Key != f.untouched.Get("list")
			})
			if err := cmp.Or(f.checkConsent(lists, language), d.checkWordings(lists)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d document) checkWordings(lists []List) error {
	if slices.ContainsFunc(lists, func(list List) bool { return !strings.Contains(d.text, list.ConsentText) }) {
		return errors.New("the page must show each list's .ConsentText")
	}
	return nil
}

func (f form) check(values url.Values, fields ...string) error {
	for name, wanted := range values {
		if !slices.Equal(f.untouched[name], wanted) {
			return fmt.Errorf("the form must send the field %s as the built-in page does", name)
		}
	}
	for _, name := range fields {
		if !f.ticked.Has(name) {
			return fmt.Errorf("the form lacks the field %s", name)
		}
	}
	if !f.hasButton {
		return errors.New("the form has no submit button")
	}
	return nil
}

// checkConsent requires a form that agrees to each list once its boxes are ticked, and to none before.
func (f form) checkConsent(lists []List, language string) error {
	// With several lists, a tick for each is the consent.
	preselects := len(signupform.ListsIn(f.untouched)) > 0
	if len(lists) == 1 {
		preselects = signupform.Consents(f.untouched)
	}
	switch {
	case preselects:
		return errors.New("consent is preselected; only the reader may tick its box")
	case !signupform.Consents(f.ticked):
		return errors.New("the form lacks the field consent")
	}
	for _, list := range lists {
		if !slices.Contains(signupform.ListsIn(f.ticked), list.Key) || !slices.Contains(f.ticked["wordings"], list.Wording) {
			return errors.New("the form must send each list's .Key as list or lists, and its .Wording as wordings")
		}
	}
	return f.check(url.Values{"locale": {language}})
}
