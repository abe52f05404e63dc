package forms_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestAConfirmationStoresOnlyTheFieldsOfTheListsInItsMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const ana = "ana@example.org"
		r := harness.Start(t, db, harness.Local(harness.NoLimits+withFields))
		r.PutList(t, "tips", harness.Object{"fields": []harness.Object{
			{"key": "city", "label": "City"}, {"key": "role", "label": "Role"},
		}}).Expect(t, http.StatusCreated)
		join := func(fields harness.Object, lists ...string) {
			signup := harness.Object{"email": ana, "consent": true, "lists": lists, "fields": fields}
			r.Post(t, "/api/newsletter/subscribe", signup).Expect(t, http.StatusAccepted)
			r.Confirm(t, r.NextMail(t, ana).Link)
		}
		join(harness.Object{"company": "Acme", "city": "Oslo"}, "weekly")
		join(harness.Object{"company": "Junk", "city": "Bergen", "role": "Cook"}, "weekly", "tips")
		expectFields(t, r, ana, harness.Object{"company": "Acme", "city": "Bergen", "role": "Cook"})
	})
}

func TestALinkToAnArchivedListSaysSo(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(harness.Weekly))
	r.PutList(t, "tips", harness.Object{"archived": true}).Expect(t, http.StatusCreated)
	for path, notice := range map[string]bool{
		"/?list=tips": true, "/?list=tips&offer=guide": true, "/?lists=tips&lists=weekly": true,
		"/?list=weekly": false, "/": false,
	} {
		page := r.Browser(t).Open(path).Says(http.StatusOK, `value="weekly"`).SaysNot(`aria-invalid="true"`)
		if notice {
			page.Says(http.StatusOK, "The newsletter in your link is not open for signups")
		} else {
			page.SaysNot(`role="alert"`)
		}
	}
}
