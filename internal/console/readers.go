package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

const (
	readersPath  = "/readers"
	readersShown = 50
)

// readerListing lists the readers, and narrows them by list, state, text, source and date.
type readerListing struct{ *shell }

func (p *readerListing) routes() []route {
	return []route{
		get(readersPath, access.Read, p.showReaders),
		postQuery(readersPath, access.Read, p.applyFilters),
	}
}

// stopped is the state of readers who bounced or complained. The other states are statuses of a subscription.
const stopped = "stopped"

var readerStates = []option{
	{"", "Everyone"}, {string(consent.Confirmed), "Subscribed"}, {string(consent.Pending), "Not confirmed"},
	{string(consent.Unsubscribed), "Unsubscribed"}, {stopped, "Mail stopped"},
}

// readerFilters are the fields of the filter form that are not empty. They have the names of the API's parameters.
type readerFilters map[string]string

func filtersIn(values url.Values) readerFilters {
	filters := readerFilters{}
	for _, name := range []string{"q", "list", "status", "source", "policy_version", "since", "until"} {
		if value := strings.TrimSpace(values.Get(name)); value != "" {
			filters[name] = value
		}
	}
	return filters
}

func (f readerFilters) search() optin.Search {
	search := optin.Search{
		Text: f["q"], List: f["list"], Status: f["status"], Source: f["source"], PolicyVersion: f["policy_version"],
		Since: f["since"], Until: f["until"],
	}
	switch search.Status {
	case stopped:
		search.Status, search.Suppressed = "", "true"
	case string(consent.Confirmed): // Whoever exports these to another tool will mail them all.
		search.Suppressed = "false"
	}
	return search
}

// inWords names the state. It does not repeat the other filters, as the text may be personal.
func (f readerFilters) inWords() (words string) {
	for _, state := range readerStates {
		if state.Key == f["status"] {
			words = strings.ToLower(state.Name)
		}
	}
	if f["q"] != "" || f.hasDetails() {
		words += ", filtered"
	}
	return words
}

// hasDetails reports whether a filter is in use that the form hides at first.
func (f readerFilters) hasDetails() bool {
	return f["source"]+f["policy_version"]+f["since"]+f["until"] != ""
}

// with returns a copy in which the named fields have other values.
func (f readerFilters) with(namesAndValues ...string) readerFilters {
	changed := maps.Clone(f)
	for i := 0; i < len(namesAndValues); i += 2 {
		changed[namesAndValues[i]] = namesAndValues[i+1]
	}
	return changed
}

// path leads to the listing. The filters must have no text: see visit.readersPath.
func (f readerFilters) path() string {
	query := url.Values{}
	for name, value := range f {
		if value != "" {
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(readersPath+"?"+query.Encode(), "?")
}

// readersPath seals the text, which may be an address.
func (v *visit) readersPath(f readerFilters) string {
	if f["q"] != "" {
		f = f.with("q", "", sealedParameter, v.seal(readersPath, f["q"]))
	}
	return f.path()
}

type readersPage struct {
	Filters    readerFilters
	HasDetails bool
	Lists      []option
	States     []option
	// Problem is what is wrong with the filter that AtFault names.
	AtFault, Problem string
	Rows             []readerRow
	// Older is the next page. Lookup finds the text as a whole address or a user ID.
	Older, Lookup string
}

type readerRow struct {
	optin.Listed
	Memberships []listedMembership
}

type listedMembership struct {
	List, Status string
	Tone         tone
	Since        time.Time
	// Source is in words, and SourcePath lists the readers who share it.
	Source, SourcePath string
}

func (p *readerListing) applyFilters(v *visit) error {
	filters := filtersIn(v.r.PostForm)
	if _, err := p.Subscribers.Filter(filters.search()); err != nil {
		return p.showMistake(v, filters, err)
	}
	return p.redirect(v, v.readersPath(filters), notice{})
}

func (p *readerListing) newPage(filters readerFilters) *readersPage {
	page := &readersPage{Filters: filters, HasDetails: filters.hasDetails(), States: readerStates}
	for _, list := range p.Lists.Current().All {
		page.Lists = append(page.Lists, option{list.Key, list.Name})
	}
	return page
}

// filterProblems replace the API's messages, which call the fields by other names than the form does.
var filterProblems = map[string]string{
	"q":              fmt.Sprintf("The search must be one line of at most %d characters.", input.MaxText),
	"source":         fmt.Sprintf("The source must be one line of at most %d characters.", input.MaxText),
	"policy_version": fmt.Sprintf("The policy version must be one line of at most %d characters.", input.MaxText),
	"status":         "There is no such state. Choose one.",
	"list":           "There is no such list. Choose one.",
	"since":          "“From” must be a day, such as 2026-09-30.",
	"until":          "“To” must be a day, such as 2026-09-30, and not earlier than “From”.",
}

func (p *readerListing) showMistake(v *visit, filters readerFilters, err error) error {
	mistake, ok := errors.AsType[*input.FieldError](err)
	if !ok {
		return err
	}
	page := p.newPage(filters)
	page.AtFault, page.Problem = mistake.Field, cmp.Or(filterProblems[mistake.Field], mistake.Message)
	return p.showWith(v, http.StatusUnprocessableEntity, "readers", page)
}

func (p *readerListing) showReaders(v *visit) error {
	filters := filtersIn(v.r.URL.Query())
	if text, ok := unseal[string](v); ok {
		filters["q"] = text
	} else if v.query(sealedParameter) != "" {
		return p.redirect(v, v.readersPath(filters), notice{neutral, "The search was from an earlier sign-in. Type it again."})
	}
	filter, err := p.Subscribers.Filter(filters.search())
	if err != nil {
		return p.showMistake(v, filters, err)
	}
	found, next, err := p.Subscribers.Browse(v.ctx, filter, parsePlace(v.query("after")), readersShown)
	if err != nil {
		return err
	}
	v.beginAudit()
	v.describe("Look through the readers", uuid.Nil)
	if err := p.Audit.RecordPoll(v.ctx); err != nil {
		return err
	}

	page := p.newPage(filters)
	for _, listed := range found {
		page.Rows = append(page.Rows, rowOf(v, listed, filters))
	}
	if next.SubscriberID != uuid.Nil {
		page.Older = v.readersPath(filters.with("after", formatPlace(next)))
	}
	if len(found) == 0 && filter.Text != "" {
		if page.Lookup, err = p.lookupPath(v, filter.Text); err != nil {
			return err
		}
	}
	return p.show(v, "readers", page)
}

// lookupPath leads to a person who is not listed. It is empty unless the text is a whole address or a user's ID.
func (p *readerListing) lookupPath(v *visit, text string) (string, error) {
	if _, err := input.ParseEmail(transfer.BareAddress(text)); err == nil {
		return v.sealedPath("/search", text), nil
	}
	return p.pageOfUser(v.ctx, text)
}

func rowOf(v *visit, listed optin.Listed, filters readerFilters) readerRow {
	row := readerRow{Listed: listed}
	for _, held := range listed.Shown {
		shown := listedMembership{List: held.List, Since: held.StatusAt(), Source: sourceName(held.Source)}
		shown.Status, shown.Tone = statusInWords(held.Status)
		if held.Source != "" {
			shown.SourcePath = v.readersPath(filters.with("source", held.Source))
		}
		row.Memberships = append(row.Memberships, shown)
	}
	return row
}

// formatPlace and parsePlace carry the end of a page in a URL. One that is malformed leads to the first page.
func formatPlace(place store.ListedSubscription) string {
	return fmt.Sprintf("%d_%s_%s", place.StatusAt.UnixMicro(), place.SubscriberID, place.List)
}

func parsePlace(text string) store.ListedSubscription {
	at, rest, _ := strings.Cut(text, "_")
	id, list, _ := strings.Cut(rest, "_")
	micros, err := strconv.ParseInt(at, 10, 59) // PostgreSQL refuses times that are much further off
	if err != nil {
		return store.ListedSubscription{}
	}
	return store.ListedSubscription{StatusAt: time.UnixMicro(max(micros, 0)), SubscriberID: httpreq.ParseID(id), List: list}
}
