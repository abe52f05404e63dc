package privacy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestEligibilityGivesEveryReasonInTheOrderAsked(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		for _, name := range []string{"reader", "left", "gone", "bounced"} {
			s.join(t, name+"@example.org", "weekly")
		}
		s.join(t, "other@example.org", "offers")
		s.signUp(t, "waiting@example.org", "weekly")
		s.Leave(t, "left@example.org", "weekly")
		s.Leave(t, "gone@example.org", "")
		s.bounce(t, "bounced@example.org")
		s.prove(t, "42", "user@example.org")

		want := []string{
			"waiting@example.org false pending",
			"reader@example.org true confirmed",
			"stranger@example.org false not_subscribed",
			"nonsense false invalid_address",
			"left@example.org false unsubscribed",
			"other@example.org false not_subscribed",
			"reader@example.org true confirmed",
			"bounced@example.org false suppressed",
			" false invalid_address",
			"user@example.org false not_subscribed",
			"gone@example.org false unsubscribed_globally",
		}
		emails := make([]string, len(want))
		for i := range want {
			emails[i], _, _ = strings.Cut(want[i], " ")
		}
		s.expectNoChange(t, func() {
			expect.Equal(t, "the answer", summaries(s.eligibility(t, "weekly", emails...), "email", "allowed", "reason"), want)
		})
	})
}

func TestEverySpellingIsOnePersonToEligibilityProofAndErasure(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.Subscribe(t, "Ana.Lee@Bücher.example", "weekly").Expect(t, http.StatusAccepted)
		s.confirm(t, s.nextMail(t, "Ana.Lee@xn--bcher-kva.example").Link)

		for email, allowed := range map[string]bool{
			"ana.lee@bücher.example": true, "ANA.LEE@XN--BCHER-KVA.EXAMPLE": true, " ana.lee@bu\u0308cher.example ": true,
			"analee@bücher.example": false, "ana.lee+news@bücher.example": false, "ana.lee@bucher.example": false,
		} {
			expectFields(t, objects(s.eligibility(t, "weekly", email))[0], object{"email": email, "allowed": allowed})
			expect.Equal(t, "a proof for "+email, s.lookUpProof(t, email).Status == http.StatusOK, allowed)
		}

		expectFields(t, s.erase(t, object{"email": "ana.lee+news@bücher.example"}), object{"subscribers_erased": 0, "attempts_erased": 0})
		expectFields(t, s.erase(t, object{"email": "ANA.LEE@XN--BCHER-KVA.EXAMPLE"}), object{"subscribers_erased": 1, "attempts_erased": 1})
		s.expectNoTrace(t, "ana.lee", "bücher", "bcher-kva")
	})
}

func TestEligibilityTakesAThousandAddressesOfOneKnownList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		var emails []string
		for i := range 999 {
			emails = append(emails, fmt.Sprintf("%064d@%063d.example.org", i, i))
		}
		emails = append(emails, ana)

		answer := s.eligibility(t, "weekly", emails...)
		expect.Equal(t, "the addresses", summaries(answer, "email"), emails)
		expect.Equal(t, "the first that is allowed", slices.Index(summaries(answer, "allowed"), "true"), 999)
		expect.Equal(t, "the answer for nobody", s.eligibility(t, "weekly", []string{}...), any([]any{}))

		ask := func(body object) harness.Reply { return s.Call(t, "/v1/eligibility", body) }
		tooMany := ask(object{"list": "weekly", "emails": append(emails, ben)})
		expectBadField(t, tooMany, "emails")
		expectNoText(t, "the refusal", tooMany.Body, ana)
		expectBadField(t, ask(object{"list": "weekly"}), "emails")
		expectBadField(t, ask(object{"list": "weekly", "emails": []any{42}}), "emails")
		expectBadField(t, ask(object{"list": "nope", "emails": []string{ana}}), "list")
		expectBadField(t, ask(object{"list": "", "emails": []string{ana}}), "list")
		expectBadField(t, ask(object{"emails": []string{ana}}), "list")
	})
}

// listing follows the cursor to its end, and returns the addresses of each page.
func (s site) listing(t *testing.T, query string) (pages []string) {
	t.Helper()
	for after := ""; ; {
		answer := s.Read(t, "/v1/subscribers?"+query+after).Expect(t, http.StatusOK).JSON(t)
		pages = append(pages, strings.ReplaceAll(strings.Join(summaries(answer["data"], "email"), " "), "@example.org", ""))
		if answer["next"] == nil {
			return pages
		}
		after = fmt.Sprint("&after=", answer["next"])
	}
}

func TestListingFiltersAndPagesWithWorkingUnsubscribeURLs(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly", "offers")
		s.join(t, ben, "offers")
		s.signUp(t, ben, "weekly")
		s.join(t, cy, "weekly")
		s.Leave(t, "dee@example.org", "weekly")
		s.Leave(t, "eve@example.org", "")

		for query, pages := range map[string][]string{
			"":                                     {"ana ben cy dee eve"},
			"limit=2":                              {"ana ben", "cy dee", "eve"},
			"list=weekly&limit=2":                  {"ana ben", "cy dee"},
			"list=weekly&status=confirmed&limit=1": {"ana", "cy"},
			"list=weekly&status=pending":           {"ben"},
			"list=weekly&status=unsubscribed":      {"dee"},
			"list=offers&status=pending":           {""},
			"status=confirmed&limit=2":             {"ana ben", "cy"},
		} {
			expect.Equal(t, "the listing for "+query, s.listing(t, query), pages)
		}
		for query, field := range map[string]string{"list=nope": "list", "status=gone": "status", "limit=0": "limit", "limit=1001": "limit", "after=x": "after"} {
			expectBadField(t, s.Read(t, "/v1/subscribers?"+query), field)
		}

		for _, reader := range objects(s.Read(t, "/v1/subscribers?list=weekly&status=confirmed").JSON(t)["data"]) {
			for _, subscription := range objects(reader["subscriptions"]) {
				link := subscription["unsubscribe_url"].(string)
				expectInOrder(t, link, origin+"/u/")
				expectNoText(t, "the link", link, "@", "%", "?")
				if subscription["list"] == "weekly" {
					s.oneClick(t, link).Expect(t, http.StatusOK)
				}
			}
		}
		expect.Equal(t, "who has left", s.listing(t, "list=weekly&status=unsubscribed"), []string{"ana cy dee"})
		expect.Equal(t, "who still gets offers", s.listing(t, "list=offers&status=confirmed"), []string{"ana ben"})
	})
}

func TestReadersRecordsNeedTheAPIKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.expectNoChange(t, func() {
			for _, path := range []string{"/v1/subscribers", s.subscriberPath(t, ana) + "/proof?format=html"} {
				s.Do(t, http.MethodGet, path, "").Expect(t, http.StatusUnauthorized)
			}
			for _, path := range []string{"/v1/eligibility", "/v1/proofs/lookup", "/v1/erasures"} {
				s.Post(t, path, object{"email": ana}).Expect(t, http.StatusUnauthorized)
			}
		})
	})
}
