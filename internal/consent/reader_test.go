package consent

import (
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
)

const (
	lifetime = 30 * time.Minute
	instant  = time.Nanosecond
	// everything is the list of a global opt-out.
	everything = ""
)

// reader joins the rules as the service does, for one subscriber.
type reader struct {
	*Subscriber
	now     time.Time
	signups []*attempt.Attempt
	ledger  []Event
}

func newReader() *reader {
	return &reader{
		Subscriber: &Subscriber{ID: uuid.New(), Address: spelled("ana@example.org")},
		now:        time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC),
	}
}

func spelled(typed string) address.Address {
	return address.Address{Typed: typed, Key: "ana@example.org"}
}

func wordings(lists ...string) (shown []attempt.Wording) {
	for _, list := range lists {
		shown = append(shown, attempt.Wording{List: list, ConsentText: "Send me " + list, FormVersion: "form 1", PolicyVersion: "policy 1"})
	}
	return shown
}

func (r *reader) wait(d time.Duration) { r.now = r.now.Add(d) }

func (r *reader) signUp(lists ...string) *attempt.Attempt {
	return r.open(attempt.Request{Address: r.Address, Lists: wordings(lists...), Source: "form"})
}

func (r *reader) open(request attempt.Request) *attempt.Attempt {
	signup := attempt.Issue(uuid.New(), attempt.Newsletter, request, attempt.Credentials{}, attempt.Mail{}, lifetime, r.now)
	r.end(r.Open(signup), attempt.Replaced)
	r.signups = append(r.signups, signup)
	return signup
}

// press reports whether the link confirmed.
func (r *reader) press(signup *attempt.Attempt) bool {
	if signup.Consume(attempt.Answer{}, r.now) != nil {
		return false
	}
	events, _ := r.Confirm(signup, r.now)
	r.ledger = append(r.ledger, events...)
	return true
}

func (r *reader) leave(list string) {
	events, cancelled := r.OptOut(list, "api", r.now)
	r.ledger = append(r.ledger, events...)
	r.end(cancelled, attempt.Cancelled)
}

func (r *reader) end(ids []uuid.UUID, reason attempt.Reason) {
	for _, signup := range r.signups {
		if slices.Contains(ids, signup.ID) {
			signup.End(reason, r.now)
		}
	}
}

type statuses = map[string]Status

func (r *reader) statuses() statuses {
	all := statuses{}
	for _, subscription := range r.Subscriptions {
		all[subscription.List] = subscription.Status
	}
	return all
}

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Errorf(format string, args ...any)
}

func expect[T any](t failer, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
