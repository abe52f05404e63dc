package privacy_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func accessReport(t *testing.T, s *harness.Replica, who object) harness.Reply {
	t.Helper()
	return s.Call(t, "/v1/access-reports", who)
}

func TestAUsersReportHasTheirAddressesAfterRetentionAndNothingOfAnAddressThatTheyOnlyClaimed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		prove(t, s, "42", ana)
		s.Clock.Advance(400 * 24 * time.Hour)
		s.AwaitRows(t, "attempts", 0)
		signUpWith(t, s, ana, anasIP, object{"first_name": "<i>Ana</i>"})
		s.Confirm(t, signUpWith(t, s, ben, "203.0.113.9", object{"first_name": "Benedict"}).Link)
		prove(t, s, "43", ben)
		claim(t, s, "42", ben)

		reply := accessReport(t, s, object{"user_id": 42}).Expect(t, http.StatusOK)
		addresses := harness.Objects(reply.JSON(t)["addresses"])
		expect.Equal(t, "the addresses", harness.Column(addresses, "email"), []any{ana, ben})
		expect.Fields(t, harness.Objects(addresses[0]["verified_users"])[0], object{"user_id": "42", "verified_by": "link"})
		expect.Fields(t, harness.Objects(addresses[0]["signups"])[0], object{"status": "pending", "first_name": "<i>Ana</i>", "request_ip": anasIP})
		expect.Equal(t, "the claims", harness.Column(harness.Objects(addresses[1]["verifications"]), "user_id"), []any{"42"})
		expect.NoText(t, reply.Body, "Benedict", "203.0.113.9", `"43"`, s.Subscriber(t, ben)["id"].(string))

		both := accessReport(t, s, object{"user_id": "42", "email": "BEN@example.org"}).JSON(t)
		expect.Equal(t, "claims, if the address is asked for too", harness.Column(harness.Objects(both["addresses"]), "only_claimed"), []any{nil, nil})

		page := s.Call(t, "/v1/access-reports?format=html&locale=es", object{"email": ana}).Expect(t, http.StatusOK)
		expect.Text(t, page.Body, "Tus datos personales", "&lt;i&gt;Ana", "Dev Fieldnotes")
		expect.Text(t, program.Output(t, s.Env, "access", "--user-id", "42"), "First name:", "<i>Ana</i>", "never verified")

		found := s.Call(t, "/v1/email-verifications/lookup?limit=1", object{"email": "Ben@Example.org"}).JSON(t)
		expect.Fields(t, objects(found["data"])[0], object{"user_id": "43", "status": "consumed", "key_name": "ASSENT_API_KEY"})
		found = s.Call(t, "/v1/email-verifications/lookup?after="+found["next"].(string), object{"email": ben}).JSON(t)
		expect.Equal(t, "the next page", harness.Column(objects(found["data"]), "user_id"), []any{"42"})

		accessReport(t, s, object{}).ExpectBadField(t, "email")
		accessReport(t, s, object{"email": "ana"}).ExpectBadField(t, "email")
		accessReport(t, s, object{"user_id": "nobody"}).ExpectProblem(t, http.StatusNotFound, "not_found")
		s.Erase(t, object{"email": ana})
		expect.Text(t, accessReport(t, s, object{"email": ana}).Expect(t, http.StatusNotFound).Body, "Only a fingerprint")
		expect.Text(t, program.Run(t.Context(), s.Env, "access", cy).Expect(t, 1).Stderr, "Nothing is stored")
	})
}
