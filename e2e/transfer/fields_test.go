package transfer_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestImportedFieldsFillGapsAndSurviveAnExport(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		options := harness.Local(harness.NoLimits + harness.Weekly +
			`fields = [{ key = "last_name", label = "Last name" }, { key = "tags" }, { key = "status" }]` + "\n")
		r := harness.Start(t, db, options)
		r.Join(t, "cy@example.org")
		const file = "Email,Status,Last Name,Tags\nana@example.org,subscribed,=Lee,\"vip, press\"\n" +
			"cy@example.org,subscribed,Other,\ndee@example.org,pending,Day,\n"
		const source, keep = "consent_source=shop", "&column=Last+Name=field:last_name&column=Tags=field:tags"
		fieldsAt := func(r *harness.Replica, email string) any { return r.Subscriber(t, email)["fields"] }

		r.Import(t, source+"&column=Tags=field:tag", file).ExpectBadField(t, "column")
		r.Import(t, source+"&column=Last+Name=field:last_name", file).Expect(t, http.StatusOK)
		expect.Fields(t, r.Import(t, source+keep, file).Expect(t, http.StatusOK).JSON(t), harness.Object{"fields_added": 1.0})
		want := harness.Object{"last_name": "=Lee", "tags": "vip, press"}
		expect.Equal[any](t, "an imported reader's", fieldsAt(r, "ana@example.org"), want)
		expect.Equal(t, "those of a reader who confirmed here", fieldsAt(r, "cy@example.org"), nil)
		expect.Equal(t, "an unconfirmed reader's", fieldsAt(r, "dee@example.org"), nil)
		r.Join(t, "dee@example.org")
		expect.Equal[any](t, "the same, confirmed", fieldsAt(r, "dee@example.org"), harness.Object{"last_name": "Day"})

		// What a reader's field says is no word about their consent.
		typed := harness.Object{"status": "unsubscribed"}
		r.Call(t, "/v1/subscriptions", harness.Object{"email": "eve@example.org", "consent": true, "fields": typed})
		r.Confirm(t, r.NextMail(t, "eve@example.org").Link)
		format := map[harness.Database]string{harness.SQLite: "csv", harness.Postgres: "jsonl"}[db]
		other := harness.Start(t, harness.SQLite, options)
		other.Import(t, source, r.Read(t, "/v1/exports/subscribers?format="+format).Body).Expect(t, http.StatusOK)
		expect.Equal[any](t, "after a round trip", fieldsAt(other, "ana@example.org"), want)
		expect.Equal[any](t, "after a round trip", fieldsAt(other, "eve@example.org"), typed)
		other.ExpectEligibility(t, "weekly", map[string]string{"eve@example.org": "confirmed"})
	})
}
