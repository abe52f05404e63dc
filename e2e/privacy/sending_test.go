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
		s := harness.Start(t, db, harness.Public(usual))
		for _, name := range []string{"reader", "left", "gone", "bounced"} {
			s.Join(t, name+"@example.org", "weekly")
		}
		s.Join(t, "other@example.org", "offers")
		s.SignUp(t, "waiting@example.org", "weekly")
		s.Leave(t, "left@example.org", "weekly")
		s.Leave(t, "gone@example.org", "")
		s.Bounce(t, "bounced@example.org")
		prove(t, s, "42", "user@example.org")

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
		expectNoChange(t, s, func() {
			expect.Equal(t, "the answer", summaries(eligibility(t, s, "weekly", emails...), "email", "allowed", "reason"), want)
		})
	})
}

func TestEverySpellingIsOnePersonToEligibilityProofAndErasure(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Subscribe(t, "Ana.Lee@Bücher.example", "weekly").Expect(t, http.StatusAccepted)
		s.Confirm(t, s.NextMail(t, "Ana.Lee@xn--bcher-kva.example").Link)

		for email, allowed := range map[string]bool{
			"ana.lee@bücher.example": true, "ANA.LEE@XN--BCHER-KVA.EXAMPLE": true, " ana.lee@bu\u0308cher.example ": true,
			"analee@bücher.example": false, "ana.lee+news@bücher.example": false, "ana.lee@bucher.example": false,
		} {
			expect.Fields(t, objects(eligibility(t, s, "weekly", email))[0], object{"email": email, "allowed": allowed})
			expect.Equal(t, "a proof for "+email, lookUpProof(t, s, email).Status == http.StatusOK, allowed)
		}

		expect.Fields(t, s.Erase(t, object{"email": "ana.lee+news@bücher.example"}), object{"subscribers_erased": 0, "attempts_erased": 0})
		expect.Fields(t, s.Erase(t, object{"email": "ANA.LEE@XN--BCHER-KVA.EXAMPLE"}), object{"subscribers_erased": 1, "attempts_erased": 1})
		expectNotStored(t, s, "ana.lee", "bücher", "bcher-kva")
	})
}

func TestEligibilityTakesAThousandAddressesOfOneKnownList(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		var emails []string
		for i := range 999 {
			emails = append(emails, fmt.Sprintf("%064d@%063d.example.org", i, i))
		}
		emails = append(emails, ana)

		answer := eligibility(t, s, "weekly", emails...)
		expect.Equal(t, "the addresses", summaries(answer, "email"), emails)
		expect.Equal(t, "the first that is allowed", slices.Index(summaries(answer, "allowed"), "true"), 999)
		expect.Equal(t, "the answer for nobody", eligibility(t, s, "weekly", []string{}...), any([]any{}))

		ask := func(body object) harness.Reply { return s.Call(t, "/v1/eligibility", body) }
		tooMany := ask(object{"list": "weekly", "emails": append(emails, ben)})
		tooMany.ExpectBadField(t, "emails")
		expect.NoText(t, tooMany.Body, ana)
		ask(object{"list": "weekly"}).ExpectBadField(t, "emails")
		ask(object{"list": "weekly", "emails": []any{42}}).ExpectBadField(t, "emails[0]")
		ask(object{"list": "nope", "emails": []string{ana}}).ExpectBadField(t, "list")
		ask(object{"list": "", "emails": []string{ana}}).ExpectBadField(t, "list")
		ask(object{"emails": []string{ana}}).ExpectBadField(t, "list")
	})
}

// listPages follows the cursor to its end, and returns the addresses of each page.
func listPages(t *testing.T, s *harness.Replica, query string) (pages []string) {
	t.Helper()
	for after := ""; ; {
		answer := s.ReadObject(t, "/v1/subscribers?"+query+after)
		pages = append(pages, strings.ReplaceAll(strings.Join(summaries(answer["data"], "email"), " "), "@example.org", ""))
		if answer["next"] == nil {
			return pages
		}
		after = fmt.Sprint("&after=", answer["next"])
	}
}

func TestListingFiltersAndPagesWithWorkingUnsubscribeURLs(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly", "offers")
		s.Join(t, ben, "offers")
		s.SignUp(t, ben, "weekly")
		s.Join(t, cy, "weekly")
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
			expect.Equal(t, "the listing for "+query, listPages(t, s, query), pages)
		}
		for query, field := range map[string]string{"list=nope": "list", "status=gone": "status", "limit=0": "limit", "limit=1001": "limit", "after=x": "after"} {
			s.Read(t, "/v1/subscribers?"+query).ExpectBadField(t, field)
		}

		for _, reader := range objects(s.Read(t, "/v1/subscribers?list=weekly&status=confirmed").JSON(t)["data"]) {
			for _, subscription := range objects(reader["subscriptions"]) {
				link := subscription["unsubscribe_url"].(string)
				expect.InOrder(t, link, harness.Origin+"/u/")
				expect.NoText(t, link, "@", "%", "?")
				if subscription["list"] == "weekly" {
					oneClick(t, s, link).Expect(t, http.StatusOK)
				}
			}
		}
		expect.Equal(t, "who has left", listPages(t, s, "list=weekly&status=unsubscribed"), []string{"ana cy dee"})
		expect.Equal(t, "who still gets offers", listPages(t, s, "list=offers&status=confirmed"), []string{"ana ben"})
	})
}

func TestReadersRecordsNeedTheAPIKey(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		expectNoChange(t, s, func() {
			for _, path := range []string{"/v1/subscribers", s.SubscriberPath(t, ana) + "/proof?format=html"} {
				s.Do(t, http.MethodGet, path, "").Expect(t, http.StatusUnauthorized)
			}
			for _, path := range []string{"/v1/eligibility", "/v1/proofs/lookup", "/v1/erasures"} {
				s.Post(t, path, object{"email": ana}).Expect(t, http.StatusUnauthorized)
			}
		})
	})
}
