package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// TestMailJob is a MailJob that is captured, whatever carries the real mail.
const TestMailJob store.JobKind = "test-mail"

const (
	defaultTestBudget, defaultTestLifetime = 10, time.Hour
	mostTestRuns, mostTestAddresses        = 1000, 200

	testRunPrefix  = "test run "
	testUserPrefix = "test-run:"
)

// TestRun is a corner of a live deployment for a test: addresses and users that
// are nobody's, and mail that is captured. It is stored as JSON, in a mark.
type TestRun struct {
	ID string `json:"id"`
	// Label is in its addresses. It is keyed, so that no stranger can spend its budget.
	Label     string    `json:"label"`
	Budget    int       `json:"budget"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// Addresses are the keys of those that something may be stored of.
	Addresses []string      `json:"addresses"`
	Receipt   []ReceiptLine `json:"receipt"`
}

// ReceiptLine is one request that led to a mail. It holds no token, address or text.
type ReceiptLine struct {
	IdempotencyKey *string `json:"idempotency_key" doc:"Null for a signup."`
	AttemptID      string  `json:"attempt_id"`
	EventID        string  `json:"event_id"`
	Status         int     `json:"status" doc:"The HTTP status of the answer."`
	MessageID      string  `json:"message_id"`
}

// Domain is where the run has its addresses.
func (r *TestRun) Domain() string { return address.TestDomain(r.Label) }

// UserPrefix starts the ID of each of the run's users.
func (r *TestRun) UserPrefix() string { return testUserPrefix + r.Label + ":" }

func (r *TestRun) isOpen(now time.Time) bool { return now.Before(r.ExpiresAt) }

// admit notes an address, if the run may have another mail.
func (r *TestRun) admit(to address.Address, now time.Time) error {
	switch {
	case !r.isOpen(now):
		return &FieldError{"email", "This address is of a test run that is not open."}
	case len(r.Receipt) >= r.Budget || len(r.Addresses) >= mostTestAddresses:
		return ErrBudgetSpent
	case !slices.Contains(r.Addresses, to.Key):
		r.Addresses = append(r.Addresses, to.Key)
	}
	return nil
}

func (r *TestRun) spend(a *attempt.Attempt) {
	line := ReceiptLine{AttemptID: a.ID.String(), EventID: a.Mail.EventID.String(), Status: http.StatusAccepted, MessageID: a.Mail.MessageID.String()}
	if a.Flow == attempt.Verification {
		line.IdempotencyKey, line.Status = new(label(a.IdempotencyKey)), http.StatusCreated
	}
	r.Receipt = append(r.Receipt, line)
}

// testRunOf is nil for a real address. It needs the address's mailingScope.
func (st *state) testRunOf(a address.Address) *TestRun {
	if a.TestRun() == "" {
		return nil
	}
	return markIn[TestRun](st, testRunPrefix+a.TestRun())
}

func newSubscriberID(a address.Address) uuid.UUID {
	id := newID()
	if a.TestRun() != "" {
		id[0] = store.FirstTestID[0]
	}
	return id
}

func isTestID(subscriberID uuid.UUID) bool { return subscriberID[0] == store.FirstTestID[0] }

func (s *Service) testRunLabel(id string) string { return s.keys.Fingerprint("@test run " + id) }

// OpenTestRun opens a run, or returns the open one with this ID. Each argument may be zero.
func (s *Service) OpenTestRun(ctx context.Context, id string, budget int, lifetime time.Duration) (*TestRun, error) {
	id, budget, lifetime = cmp.Or(id, newID().String()), cmp.Or(budget, defaultTestBudget), cmp.Or(lifetime, defaultTestLifetime)
	if run, err := s.TestRun(ctx, id); err == nil {
		return run, nil
	}
	open, err := s.store.MarksUnder(ctx, testRunPrefix)
	if err == nil && len(open) >= mostTestRuns {
		err = &FieldError{"id", fmt.Sprintf("%d test runs are open, which is the most. Delete some, or let them expire.", mostTestRuns)}
	}
	runLabel := s.testRunLabel(id)
	if err == nil {
		_, err = s.deleteTestRun(ctx, runLabel, func(old *TestRun, now time.Time) bool { return !old.isOpen(now) })
	}
	if err := unlessNotFound(err); err != nil {
		return nil, err
	}
	var opened TestRun
	return &opened, s.commits.run(ctx, markScope(testRunPrefix+runLabel), func(st *state) {
		run := markIn[TestRun](st, testRunPrefix+runLabel)
		if run.ID == "" {
			*run = TestRun{ID: id, Label: runLabel, Budget: budget, CreatedAt: st.Now, ExpiresAt: st.Now.Add(lifetime)}
		}
		opened = *run
	})
}

// TestRun reads one that is open.
func (s *Service) TestRun(ctx context.Context, id string) (*TestRun, error) {
	var run TestRun
	if err := s.LoadMark(ctx, testRunPrefix+s.testRunLabel(id), &run); err != nil || !run.isOpen(s.Now()) {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return &run, nil
}

// DeleteTestRun removes a run with all its data, and returns it as it was.
func (s *Service) DeleteTestRun(ctx context.Context, id string) (*TestRun, error) {
	return s.deleteTestRun(ctx, s.testRunLabel(id), func(*TestRun, time.Time) bool { return true })
}

func (s *Service) deleteTestRun(ctx context.Context, runLabel string, isDue func(*TestRun, time.Time) bool) (*TestRun, error) {
	name := testRunPrefix + runLabel
	var run TestRun
	// Closed first, it gains no address between this transaction and the next.
	err := s.commits.run(ctx, markScope(name), func(st *state) {
		stored := markIn[TestRun](st, name)
		if run = (TestRun{}); stored.ID != "" && isDue(stored, st.Now) {
			run, stored.ExpiresAt = *stored, time.Time{}
		}
	})
	if err != nil || run.ID == "" {
		return nil, cmp.Or(err, ErrNotFound)
	}
	scope, erase := markScope(name), store.Erase{Marks: []string{name}}
	for _, key := range run.Addresses {
		of := address.Address{Typed: key, Key: key}
		scope.Add(new(subscriberScope(of)))
		erase.Addresses, erase.Recipients = append(erase.Addresses, of), append(erase.Recipients, s.keys.Fingerprint(key))
	}
	return &run, s.commits.runAlone(scope, func(st *state) {
		if !markIn[TestRun](st, name).ExpiresAt.IsZero() { // it has been deleted and opened again
			return
		}
		st.Erase = erase
		for _, subscriber := range st.Subscribers {
			st.Erase.Subscribers = append(st.Erase.Subscribers, subscriber.ID)
		}
		st.Erase.Ledgers = st.Erase.Subscribers
		clear(st.marks)
	})
}

// endTestRuns deletes those that were forgotten.
func (s *Service) endTestRuns(ctx context.Context, _ *place) (more bool, err error) {
	marks, err := s.store.MarksUnder(ctx, testRunPrefix)
	for _, mark := range marks {
		var run TestRun
		if json.Unmarshal([]byte(mark.Value), &run) == nil && !run.isOpen(s.Now()) {
			_, err := s.deleteTestRun(ctx, run.Label, func(run *TestRun, now time.Time) bool { return !run.isOpen(now) })
			return true, unlessNotFound(err)
		}
	}
	return false, err
}

// checkTestUser keeps a run from verifying a real user, and a run's user from being mailed for real.
func checkTestUser(userID string, to address.Address) error {
	switch run := (&TestRun{Label: to.TestRun()}); {
	case run.Label != "" && !strings.HasPrefix(userID, run.UserPrefix()):
		return &FieldError{"user_id", "With the address of a test run, user_id must start with that run's user_id_prefix."}
	case run.Label == "" && strings.HasPrefix(userID, testUserPrefix):
		return &FieldError{"email", "The user of a test run must have an address at that run's domain."}
	}
	return nil
}
