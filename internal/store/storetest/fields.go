package storetest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// filler leaves no field zero and gives no two the same value, so that a field
// without a column, or with another's, does not come back.
type filler struct{ count int }

func filled[T any](f *filler) *T {
	record := new(T)
	f.fill(reflect.ValueOf(record).Elem())
	return record
}

func (f *filler) fill(field reflect.Value) {
	f.count++
	switch field.Interface().(type) {
	case time.Time:
		field.Set(reflect.ValueOf(noon.Add(time.Duration(f.count) * tick)))
		return
	case uuid.UUID:
		field.Set(reflect.ValueOf(newID()))
		return
	case []byte:
		field.SetBytes(fmt.Appendf(nil, "\x00\xff%d", f.count))
		return
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(fmt.Sprintf("text %04d", f.count))
	case reflect.Int:
		field.SetInt(int64(f.count))
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		f.fill(field.Elem())
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 2, 2))
		f.fill(field.Index(0))
		f.fill(field.Index(1))
	case reflect.Struct:
		for i := range field.NumField() {
			f.fill(field.Field(i))
		}
	default:
		panic(fmt.Sprintf("no value for a %s field", field.Type()))
	}
}

func filledSubscriber(f *filler) *consent.Subscriber {
	s := filled[consent.Subscriber](f)
	for _, subscription := range s.Subscriptions {
		subscription.SubscriberID = s.ID
	}
	return s
}

// wantStored reads the records both ways: without locks, and in a transaction.
func wantStored(t *testing.T, db store.Store, s *consent.Subscriber, a *attempt.Attempt, job *store.Job) {
	t.Helper()
	state := load(t, db, store.Scope{Subscribers: []string{s.Address.Key}, Attempts: idsOf(a), Jobs: idsOf(job)})
	wantEqual(t, "the loaded subscriber", state.Subscribers[s.Address.Key], s)
	wantEqual(t, "the loaded attempt", state.Attempts[a.ID], a)
	wantEqual(t, "the loaded job", state.Jobs[job.ID], job)

	byID, err := db.SubscriberByID(t.Context(), s.ID)
	check(t, err)
	wantEqual(t, "the subscriber by ID", byID, s)
	byAddress, err := db.SubscriberByAddress(t.Context(), s.Address)
	check(t, err)
	wantEqual(t, "the subscriber by address", byAddress, s)
	attempts, err := db.Attempts(t.Context(), idsOf(a), nil)
	check(t, err)
	wantEqual(t, "the attempt", attempts, []*attempt.Attempt{a})
	wantEqual(t, "the job", readJob(t, db, job), job)
}

func wantHistory(t *testing.T, db store.Store, line *consent.Event, event *store.Event) {
	t.Helper()
	ledger, err := db.Ledger(t.Context(), line.SubscriberID, 0, 10)
	check(t, err)
	wantEqual(t, "the ledger", ledger, []*consent.Event{line})
	events, err := db.Events(t.Context(), event.SubscriberID, event.Type, store.Page{Limit: 10})
	check(t, err)
	wantEqual(t, "the events", events, []*store.Event{event})
}

func everyFieldSurvivesARoundTrip(t *testing.T, d Database) {
	db, f := d.Store(t), &filler{}
	s, a, job := filledSubscriber(f), filled[attempt.Attempt](f), filled[store.Job](f)
	line, event, mail := filled[consent.Event](f), filled[store.Event](f), filled[store.CapturedMail](f)
	insert(t, db, s, a, job, line, event)
	check(t, db.Capture(t.Context(), mail))

	reopened := d.Store(t)
	wantStored(t, reopened, s, a, job)
	wantHistory(t, reopened, line, event)
	captured, err := reopened.Captured(t.Context(), mail.ID)
	check(t, err)
	wantEqual(t, "the captured mail", captured, mail)
}

func emptyFieldsComeBackEmpty(t *testing.T, d Database) {
	db, f := d.Store(t), &filler{}
	s, a, job := newSubscriber("ana@example.org"), newSignup("ana@example.org"), newJob(noon)
	line := &consent.Event{ID: newID(), SubscriberID: s.ID, Position: 1, Action: consent.OptOut, Source: "api", OccurredAt: noon}
	event := newEvent(s, store.CodeRefused)
	// The full records share a statement with the empty ones, and are read before them.
	full := with(filled[attempt.Attempt](f), func(full *attempt.Attempt) { full.ID = uuid.UUID{15: 1} })
	insert(t, db, s, a, job, line, event, full, filledSubscriber(f), filled[store.Job](f))

	wantStored(t, db, s, a, job)
	wantHistory(t, db, line, event)
	wantEqual(t, "the attempt beside a full one", load(t, db, store.Scope{Attempts: idsOf(full, a)}).Attempts[a.ID], a)
}

// A new field must be named here as fixed, or its changes must be stored.
func everyChangeIsStored(t *testing.T, d Database) {
	db, f := d.Store(t), &filler{}
	oldS, oldA, oldJob := newSubscriber("ana@example.org", "a", "b"), newSignup("ana@example.org"), newJob(noon)
	otherS, otherA, otherJob := newSubscriber("ben@example.org", "a", "b"), newSignup("ben@example.org"), newJob(noon)
	insert(t, db, oldS, oldA, oldJob, otherS, otherA, otherJob)

	s, a, job := filled[consent.Subscriber](f), filled[attempt.Attempt](f), filled[store.Job](f)
	s.ID, s.Address.Key, s.CreatedAt = oldS.ID, oldS.Address.Key, oldS.CreatedAt
	s.Subscriptions = append(s.Subscriptions, filled[consent.Subscription](f))
	for i, subscription := range s.Subscriptions {
		subscription.SubscriberID, subscription.List = s.ID, []string{"a", "b", "new"}[i]
	}
	a.ID, a.Flow, a.Request, a.Credentials = oldA.ID, oldA.Flow, oldA.Request, oldA.Credentials
	a.CreatedAt, a.ExpiresAt, a.Mail.EventID, a.Mail.MessageID = oldA.CreatedAt, oldA.ExpiresAt, oldA.Mail.EventID, oldA.Mail.MessageID
	job.ID, job.Kind, job.SubjectID, job.Payload, job.CreatedAt = oldJob.ID, oldJob.Kind, oldJob.SubjectID, oldJob.Payload, oldJob.CreatedAt

	commit(t, db, store.Scope{Subscribers: []string{s.Address.Key}, Attempts: idsOf(a), Jobs: idsOf(job)}, func(state *store.State) {
		loaded := state.Subscribers[s.Address.Key]
		held := loaded.Subscriptions
		*held[0], *held[1] = *s.Subscriptions[0], *s.Subscriptions[1]
		*loaded, *state.Attempts[a.ID], *state.Jobs[job.ID] = *s, *a, *job
		loaded.Subscriptions = append(held, s.Subscriptions[2])
	})
	wantStored(t, db, s, a, job)
	wantStored(t, db, otherS, otherA, otherJob)
}

// Scopes travel as arrays or JSON, and each has characters and words of its own.
func textIsStoredAndFoundAsGiven(t *testing.T, d Database) {
	db := d.Store(t)
	texts := []string{"42", "042", "4.2e1", "NULL", "null", "{a,b}", `"quoted" \ 'too'`, "<&>", "zoë", "zoe\u0308", "ZOË", "😀", " padded ", "%", strings.Repeat("é", 255)}
	var records []any
	for _, text := range texts {
		records = append(records, with(newVerification("ana@example.org", text, text), func(a *attempt.Attempt) {
			a.Status, a.Lists = attempt.Consumed, []attempt.Wording{{ConsentText: text}}
		}))
	}
	insert(t, db, records...)
	for _, record := range records {
		a := record.(*attempt.Attempt)
		state := load(t, db, store.Scope{Users: []string{a.UserID}, IdempotencyKeys: texts})
		wantEqual(t, "the attempts of user "+a.UserID, state.Attempts, map[uuid.UUID]*attempt.Attempt{a.ID: a})
	}
}
