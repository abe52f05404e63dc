package apps_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

type object = harness.Object

const (
	app = "https://app.example.org"

	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	verifications = "/v1/email-verifications"
)

// Parts of assent.toml. A key that is added to one goes into its last table.
const (
	top    = "name = \"Dev Fieldnotes\"\nallowed_origins = [\"" + app + "\"]\ntrusted_proxies = [\"127.0.0.1/32\"]\n" + harness.NoLimits
	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "` + harness.WeeklyWording + `"
form_version = "v1"
policy_version = "policy-1"
`
	offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "` + harness.OffersWording + `"
form_version = "offers-1"
policy_version = "policy-1"
`
	usual = top + weekly + offers
)

// withTwin starts a second replica.
func withTwin(t *testing.T, s *harness.Replica) [2]*harness.Replica {
	t.Helper()
	return [2]*harness.Replica{s, s.Start(t)}
}

// pass moves the clock once no job is leased, as a lease would run out.
func pass(t *testing.T, s *harness.Replica, d time.Duration) {
	t.Helper()
	s.AwaitRows(t, "jobs WHERE lease IS NOT NULL", 0)
	s.Clock.Advance(d)
}

func with(base object, more ...object) object {
	for _, fields := range more {
		maps.Copy(base, fields)
	}
	return base
}

func postSignup(t *testing.T, s *harness.Replica, email string, fields object, headers ...string) harness.Reply {
	t.Helper()
	return s.Post(t, "/api/newsletter/subscribe", with(object{"email": email, "consent": true, "lists": []string{"weekly"}}, fields), headers...)
}

func signUpWith(t *testing.T, s *harness.Replica, email string, fields object, headers ...string) *harness.Mail {
	t.Helper()
	postSignup(t, s, email, fields, headers...).Expect(t, http.StatusAccepted)
	return s.NextMail(t, email)
}

// importReader imports a reader of the weekly list.
func importReader(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	s.Import(t, "list=weekly&status=confirmed&consent_source=old+site", "email\n"+email+"\n").Expect(t, http.StatusOK)
}

// ticked is a verification's newsletter checkbox.
func ticked(lists ...string) object { return object{"subscribe": object{"lists": lists}} }

// postVerification uses a fresh key.
func postVerification(t *testing.T, s *harness.Replica, user, email string, fields ...object) harness.Reply {
	t.Helper()
	return s.Call(t, verifications, with(object{"user_id": user, "email": email}, fields...), "Idempotency-Key", uuid.NewString())
}

// claim is a verification and its mail.
type claim struct {
	*harness.Mail
	id string
}

func startClaim(t *testing.T, s *harness.Replica, user, email string, fields ...object) claim {
	t.Helper()
	id := postVerification(t, s, user, email, fields...).Expect(t, http.StatusCreated).ID(t)
	return claim{s.NextMail(t, email), id}
}

func consumeLink(t *testing.T, s *harness.Replica, link string, fields ...object) harness.Reply {
	t.Helper()
	return s.Call(t, verifications+"/consume", with(object{"token": harness.TokenOf(t, link)}, fields...))
}

func cancelVerification(t *testing.T, s *harness.Replica, id string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, verifications+"/"+id+"/cancel", "", "Authorization", "Bearer "+harness.APIKey)
}

func postCode(t *testing.T, s *harness.Replica, flow, email, code string) harness.Reply {
	t.Helper()
	return s.Post(t, "/api/"+flow+"/code", object{"email": email, "code": code})
}

// expectLedger takes lines such as "opt_in weekly".
func expectLedger(t *testing.T, s *harness.Replica, email string, want ...string) {
	t.Helper()
	var got []string
	for _, line := range s.Ledger(t, email) {
		got = append(got, strings.TrimSuffix(fmt.Sprint(line["action"], " ", line["list"]), " <nil>"))
	}
	expect.Equal(t, "the ledger of "+email, got, want)
}
