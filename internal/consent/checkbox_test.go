package consent

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// tick opens a verification that subscribes too. Neither an opt-out nor a signup ends one.
func (r *reader) tick(lists ...string) *attempt.Attempt {
	request := attempt.Request{Address: r.Address, Lists: wordings(lists...), FirstName: "Ana"}
	verification := attempt.Issue(uuid.New(), attempt.Verification, request, attempt.Credentials{}, attempt.Mail{}, lifetime, r.now)
	r.OpenCheckbox(verification, nil, r.now)
	return verification
}

func TestACheckboxGivesConsentOnlyToListsThatAreStillUnanswered(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*reader)
		want      statuses
		optIns    int
	}{
		"nothing happens":      {func(*reader) {}, statuses{"a": Confirmed, "b": Confirmed}, 2},
		"one is left":          {func(r *reader) { r.leave("a") }, statuses{"a": Unsubscribed, "b": Confirmed}, 1},
		"all are left":         {func(r *reader) { r.leave(everything) }, statuses{"a": Unsubscribed, "b": Unsubscribed}, 0},
		"one is confirmed":     {func(r *reader) { r.press(r.signUp("a")) }, statuses{"a": Confirmed, "b": Confirmed}, 1},
		"left, then signed up": {func(r *reader) { r.leave("a"); r.wait(time.Minute); r.signUp("a") }, statuses{"a": Unsubscribed, "b": Confirmed}, 1},
		"pruned, then all left": {func(r *reader) {
			r.signUp("a", "b")
			r.Forget(func(uuid.UUID) bool { return false }, r.now)
			r.leave(everything)
		}, statuses{}, 0},
	} {
		r := newReader()
		verification := r.tick("a", "b")
		c.meanwhile(r)
		optedOut := r.Unsubscribed
		events, _ := r.Confirm(verification, r.now)
		expect(t, name, r.statuses(), c.want)
		expect(t, name+": opt-ins", len(events), c.optIns)
		expect(t, name+": the global opt-out", r.Unsubscribed, optedOut)
		expect(t, name+": the name is kept", r.FirstName == "Ana", c.optIns > 0)
	}
}

func TestACheckboxMakesALaterSignupNeedless(t *testing.T) {
	r := newReader()
	verification, signup := r.tick("a"), r.signUp("a")
	_, needless := r.Confirm(verification, r.now)
	expect(t, "needless signups", needless, []uuid.UUID{signup.ID})
}
