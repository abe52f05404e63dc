package console

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnOperatorsSlipsAreCaught(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	join(t, s, ana)
	o := newOperator(t, s)
	o.find("Ana Lee <" + ana + ">").shows("Subscribed to The Weekly")
	o.find("mailto:" + ana).shows("Subscribed to The Weekly")

	const mistyped = "anna@example.org"
	o.find(mistyped).press("Unsubscribe from all").shows("Check its spelling")
	o.find(mistyped).press("Erase this person").shows("Check its spelling").press("Erase for good").shows("Nothing was on record").lacks("They were erased")
	o.find(ana).press("Erase this person").lacks("Check its spelling").press("Erase for good").shows("They were erased")

	o.open("/console/keys").press("Make the key", "name", "Shop", "scope", "subscribe").shows("nobody can sign in with it")
	o.open("/console/keys").press("Make the key", "name", "Desk", "scope", "read").lacks("nobody can sign in with it")
}

func TestASiteMayBeTypedAsAHostName(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	o := newOperator(t, s)
	o.open("/console/publisher").save("allowed_origins", "*.example.org").has(http.StatusUnprocessableEntity).shows("has a wildcard").
		save("allowed_origins", "www.example.org\r\nlocalhost:3000\r\nhttp://old.example.org").shows("Saved.")
	o.open("/console/lists").shows("It works on https://www.example.org, http://localhost:3000, http://old.example.org.")
}

func TestImportedReadersAreExplainedAndLeaveAsTheyCame(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		o := newOperator(t, s)
		const eve, flo = "eve@example.org", "flo@example.org"
		o.upload(o.formToken(), "email,status\n"+ana+",active\n"+ben+",active\n"+cy+",unconfirmed\n"+dee+",bounced\n"+flo+",active\n",
			"do", "import", "consent_source", "old form").shows("The import is done")
		s.Bounce(t, ben)
		s.Call(t, "/v1/unsubscribes", harness.Object{"email": eve}).Expect(t, http.StatusOK)

		o.find(cy).shows("no mail is on record", "Ask them to fill in your signup form")
		proof := o.find(flo).lacks("no mail is on record").press("Unsubscribe from The Weekly").press("Unsubscribe").press("Download proof").Body
		expect.Text(t, proof, "imported a subscription to The Weekly", "Entered by the publisher in their console")

		export := func(status string) string {
			return o.open("/console/export").press("Download", "list", "weekly", "status", status).Body
		}
		expect.Text(t, export(""), ana, ben, cy, dee, eve, flo)
		subscribed, left := export("confirmed"), export("unsubscribed")
		expect.Text(t, subscribed, ana)
		expect.NoText(t, subscribed, ben, cy, dee, eve, flo)
		expect.Text(t, left, flo)
		expect.NoText(t, left, ana, ben, cy, dee, eve)
	})
}
