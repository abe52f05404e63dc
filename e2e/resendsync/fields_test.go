package resendsync_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestFieldsBecomePropertiesAndFollowAChangeOfAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, resendtest.Options{})
		s.Configure(t, configOf(weekly)+
			`fields = [{ key = "last_name" }, { key = "company" }, { key = "seats" }, { key = "age" }]`+"\n"+
			harness.PlainList("private")+`fields = [{ key = "secret" }]`+"\n")
		s.Resend.DeclareProperty("seats", "number")
		s.Resend.DeclareProperty("age", "number")
		launchAndReconcile(t, s)
		confirm := func(signup object) {
			signup["consent"] = true
			s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
			email := signup["email"].(string)
			s.ConfirmCode(t, email, s.NextMail(t, email).Code)
			settle(t, s)
		}

		confirm(object{"email": ana, "lists": []string{"weekly", "private"}, "fields": object{
			"last_name": "Lee", "company": "Acme", "seats": "12", "age": "old enough", "secret": "x",
		}})
		want := object{"last_name": "Lee", "company": "Acme", "seats": 12.0}
		expect.Equal(t, "the properties", s.Resend.Properties(ana), want)
		expectOnly(t, s, ana, weekly)

		confirm(object{"email": ben, "list": "weekly", "replaces": ana, "fields": object{"company": "Initech"}})
		want["company"] = "Initech"
		expect.Equal(t, "the new address's", s.Resend.Properties(ben), want)
		expectOnly(t, s, ben, weekly)
		expectOnly(t, s, ana)
	})
}

func TestImportedFieldsFollowTheBulkFileAndASecondImport(t *testing.T) {
	t.Parallel()
	s := deploySynced(t, harness.SQLite, resendtest.Options{})
	s.Configure(t, configOf(weekly)+`fields = [{ key = "tags" }, { key = "city" }]`)
	launchAndReconcile(t, s)
	file := "email,status,tags,city\n"
	for i := range 8 {
		file += fmt.Sprintf("old%d@example.org,active,vip,Oslo\n", i)
	}
	const query = "consent_source=old+form&column=tags=field:tags"
	s.Import(t, query, file).Expect(t, http.StatusOK)
	harness.Eventually(t, "a file is sent and settled", func() bool {
		isFile := func(r resendtest.Request) bool {
			return r.Path == "/contacts/imports" && r.Status == http.StatusCreated
		}
		return slices.ContainsFunc(s.Resend.Requests(), isFile) && s.Count(t, "jobs WHERE kind = 'bulk-sync'") == 0
	})
	settle(t, s)
	expect.Equal(t, "the properties", s.Resend.Properties("old0@example.org"), object{"tags": "vip"})

	s.Import(t, query+"&column=city=field:city", file).Expect(t, http.StatusOK)
	settle(t, s)
	expect.Equal(t, "with another column", s.Resend.Properties("old0@example.org"), object{"tags": "vip", "city": "Oslo"})
	expectOnly(t, s, "old0@example.org", weekly)
}
