package pages

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

// A problem is named as its message is in the table "error" of the language files.
var (
	addressProblems = map[error]string{
		address.ErrEmpty: "email_empty", address.ErrShape: "email_shape", address.ErrLocalPart: "email_local_part",
		address.ErrDomain: "email_domain", address.ErrTooLong: "email_too_long",
	}
	problemsOfField = map[string][]string{
		"email":      append(slices.Collect(maps.Values(addressProblems)), "encoding"),
		"first_name": {"first_name", "encoding"}, "consent": {"consent"}, "list": {"no_list", "unknown_list"},
		"form_version": {"unknown_wording"}, "wordings": {"unknown_wording"}, "locale": {"field"}, "source": {"field"},
		"offer": {"unknown_offer"},
	}
)

// problemOf names what is wrong with a field. It returns nothing if only a developer can fix it.
func (v *visit) problemOf(field string) string {
	switch {
	case field == "email" && !utf8.ValidString(v.body.Email), field == "first_name" && !utf8.ValidString(v.body.FirstName):
		return "encoding"
	case field == "email":
		_, err := address.Parse(v.body.Email)
		return addressProblems[err]
	case field == "list" && len(v.body.ListKeys()) > 0:
		return "unknown_list"
	case v.labelOf(field) != "":
		return v.problemOfExtraField(strings.TrimPrefix(field, lists.FieldPrefix))
	case problemsOfField[field] != nil:
		return problemsOfField[field][0]
	default:
		return ""
	}
}

// explain translates a command's error about a field into the reader's language.
func (v *visit) explain(mistake *input.FieldError) string {
	if problem := v.problemOf(mistake.Field); problem != "" {
		return v.sayProblem(mistake.Field, problem)
	}
	return mistake.Message
}

// sayProblem calls an extra field by its label.
func (v *visit) sayProblem(field, problem string) string {
	return v.say("error."+problem, "Field", cmp.Or(v.labelOf(field), field))
}

// showMistake brings the form back as it was filled in.
func (v *visit) showMistake(mistake *input.FieldError, asked []string) error {
	problem := v.problemOf(mistake.Field)
	if problem == "" {
		return mistake
	}
	query := url.Values{"field": {mistake.Field}, "problem": {problem}}
	// A form with a box for each list comes back with all of them.
	if len(asked) == 1 && v.body.form.Has("list") || v.r.URL.Path == resendPath {
		query["list"] = asked
	}
	entered := v.postedEntry(mistake.Field)
	// A redirect would lose extra fields that are too long for the cookie. A reload only repeats the mistake.
	if v.isNavigation() && (len(entered.Fields) == 0 || v.fitsInCookie(entered)) {
		return v.redirectToForm(view.SignupAgainPath, query, entered)
	}
	return v.show(http.StatusUnprocessableEntity, v.signupPage(query, entered))
}

// postedEntry is what the form sent, to be shown again beside a mistake in a field.
func (v *visit) postedEntry(fieldAtFault string) entry {
	entered := entry{Email: readable(v.body.Email), FirstName: readable(v.body.FirstName), Fields: v.typedFields()}
	if fieldAtFault != "offer" {
		entered.Offer = v.body.Offer
	}
	// The reader could not correct an invalid source, so it is dropped.
	if fieldAtFault != "source" {
		entered.Source = readable(v.body.Source)
	}
	// A tick is consent to the wording beside it, so it is kept only if that wording is unchanged.
	for _, list := range v.offered() {
		asked := slices.Contains(v.body.ListKeys(), list.Key) || len(v.snapshot.Active) == 1 && len(v.body.ListKeys()) == 0
		if asked && v.body.Consent && slices.Contains(v.body.Wordings, list.Wording) {
			entered.Ticked = append(entered.Ticked, list.Wording)
		}
	}
	return entered
}

// readable decodes text from a form on a page that is not UTF-8. A form does not say its encoding,
// so this is only a guess for the reader to check, and is never stored unseen.
func readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	decoded, _ := charmap.Windows1252.NewDecoder().String(text) // every byte decodes
	return strings.ReplaceAll(decoded, string(utf8.RuneError), "?")
}

func (v *visit) signupPage(query url.Values, entered entry) view.Page {
	page := view.Signup{
		Lists: v.listsToShow(signupform.ListsIn(query)), Email: entered.Email,
		FirstName: entered.FirstName, Source: cmp.Or(entered.Source, signupform.SourceIn(query)),
	}
	page.Lists, page.Offer = v.listsWithOffer(page.Lists, cmp.Or(entered.Offer, query.Get("offer")))
	page.Fields = v.fieldsToAsk(page.Lists, entered.Fields)
	for i, list := range page.Lists {
		page.Lists[i].Ticked = slices.Contains(entered.Ticked, list.Wording)
	}
	field, problem := query.Get("field"), query.Get("problem")
	if field == "" && slices.ContainsFunc(signupform.ListsIn(query), v.isNoList) {
		// The reader has made no mistake, so no field is marked.
		page.Problem = &view.FieldProblem{Message: v.say("error.closed_list")}
		return page
	}
	if field == "" && page.Offer == nil && query.Get("offer") != "" {
		field, problem = "offer", "unknown_offer"
	}
	if slices.Contains(problemsOfField[field], problem) || slices.Contains(fieldProblems, problem) && v.labelOf(field) != "" {
		page.Problem = &view.FieldProblem{Field: field, Message: v.sayProblem(field, problem)}
	}
	return page
}
