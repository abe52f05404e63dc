package plant

import (
	"cmp"

	"github.com/assent-mail/assent/faults/check"
)

// mixedBugs show only with the people who mix all features.
var mixedBugs = []Bug{
	{
		Name: "erasure-keeps-the-subscriber", Breaks: check.Erased, Says: "still in the table",
		File: "internal/privacy/erase_address.go",
		Old:  `		tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)`,
		New: `		if e.keep != store.KeepProof {
			tx.Erase().Subscribers = append(tx.Erase().Subscribers, subscriber.ID)
		}`,
	},
	{
		Name: "erasure-spares-the-providers", Breaks: check.Erased, Says: "a provider still has them",
		File: "internal/privacy/erase_address.go",
		Old:  `if e.of.TestRun() == "" {`,
		New:  `if e.of.TestRun() != "" {`,
	},
	{
		Name: "report-lacks-signups", Breaks: check.Erased, Says: "access report",
		File: "internal/privacy/report.go",
		Old:  "		r.AddAttempt(s.Attempts.Refresh(a))\n	}\n	users,",
		New:  "		if a.UserID != \"\" {\n r.AddAttempt(s.Attempts.Refresh(a))\n }\n	}\n	users,",
	},
	{
		Name: "import-brings-back-who-left", Breaks: check.Imports,
		File: "internal/consent/import.go",
		Old:  `im.Barred || c.Contradicted || sub != nil && sub.Status == Unsubscribed ||`,
		New:  `c.Contradicted || sub != nil && sub.List == "" ||`,
	},
	{
		Name: "bounce-does-not-reach-resend", Breaks: check.Consent, Says: "a provider would mail them",
		File: "internal/sync/resend/contact/suppressed.go",
		Old:  `if s.Suppressed == "" || s.Contact.ID == "" {`,
		New:  `if s.Suppressed != consent.Complaint || s.Contact.ID == "" {`,
	},
	{
		Name: "opt-out-does-not-reach-listmonk", Breaks: check.Consent, Says: "a provider would mail them",
		File: "internal/sync/listmonk/member/targets.go",
		Old:  "		return unsubscribed\n",
		New:  "		return \"\"\n",
	},
	{
		Name: "move-keeps-the-old-address", Breaks: check.Consent, Says: "they are mailable",
		File: "internal/optin/move.go",
		Old:  `tx.OptOut(old, list, consent.SourceMoved)`,
		New:  `_ = list`,
	},
	{
		Name: "welcome-dropped", Breaks: check.Mailed, Says: "no welcome",
		File: "internal/delivery/welcome.go",
		Old:  `case subscriber.Subscription(key).ReturnedAfter(job.CreatedAt):`,
		New:  `case !subscriber.Subscription(key).ReturnedAfter(job.CreatedAt):`,
	},
	{
		Name: "welcome-for-each-renewal", Breaks: check.Unasked, Says: "welcomes",
		File: "internal/delivery/welcome.go",
		Old:  ` && !wasOnList(changes, line)`,
		New:  ``,
	},
	{
		Name: "invitation-for-each-run", Breaks: check.Unasked, Says: "second invitation",
		File: "internal/consent/invitation.go",
		Old:  `	if i.audience() != audience || i.Earlier.IsSpent() ||`,
		New:  "	if i.audience() == audience {\n return true\n }\n	if i.audience() != audience || i.Earlier.IsSpent() ||",
	},
	{
		Name: "reminder-twice", Breaks: check.Unasked, Says: "reminds them",
		File: "internal/optin/remind.go",
		Old:  `	reminder := openSignup(`,
		New:  "	openSignup(tx, s.attempts.newDraft(), request, consent.ReminderLifetime)\n	reminder := openSignup(",
	},
	{
		Name: "edit-keeps-the-form-version", Breaks: check.Kept, Says: "two texts",
		File: "internal/lists/editor.go",
		Old:  `n := 2; slices.ContainsFunc(list.Wordings(), isTaken); n++`,
		New:  `n := 2; n < 2 && slices.ContainsFunc(list.Wordings(), isTaken); n++`,
	},
	{
		Name: "any-key-gets-unsubscribe-links", Breaks: check.ReadOnly,
		File: "internal/api/auth.go",
		Old:  `err == nil && key.Allows(access.Send) {`,
		New:  `err == nil {`,
	},
	{
		Name: "renewal-always-promises-a-mail", Breaks: check.Promised, Says: "renewals",
		File: "internal/pages/invalid.go",
		Old:  `case !isNotSent:`,
		New:  `case !isNotSent || notSent.Reason != "":`,
	},
	{
		Name: "replica-goes-by-its-own-clock", Breaks: check.Answers, Says: "was live", Setup: "postgres-smtp", Faults: []string{"replica-clock"},
		File: "internal/store/postgres/driver.go",
		Old:  `return d.clock.now()`,
		New:  `return time.Now().UTC()`,
	},
	{
		Name: "clock-set-back-is-not-noticed", Breaks: check.Running, Says: "does not drain", Faults: []string{"database-clock", "smtp-down"}, WrongTimes: true,
		File: "internal/admin/clock.go",
		Old:  `w.latest.Sub(now) > harmlessJump`,
		New:  `false`,
	},
	{
		Name: "sql-request-of-a-long-transaction-lost", Breaks: check.BySQL, Setup: "postgres-smtp",
		File: "internal/sqlapi/worker.go",
		Old:  `	err := w.carryOut(txn.ForRequest(ctx, request), request)`,
		New: `	if time.Since(request.RequestedAt) > 200*time.Millisecond {
		request.Email = ""
	}
	err := w.carryOut(txn.ForRequest(ctx, request), request)`,
	},
}

// withMixedPeople gives bugs that need no fault the cheapest run that has those people.
func withMixedPeople(bugs []Bug) []Bug {
	for i := range bugs {
		bugs[i].Mixed, bugs[i].Setup = true, cmp.Or(bugs[i].Setup, "sqlite-smtp")
		if bugs[i].Faults == nil {
			bugs[i].Faults = []string{"webhooks-twice"}
		}
	}
	return bugs
}
