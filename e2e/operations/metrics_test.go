package operations_test

import (
	"database/sql"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	signups        = "assent_signups_total"
	accepted       = `assent_mail_accepted_total{flow="newsletter"}`
	timedConfirms  = `assent_time_to_confirm_seconds_count{flow="newsletter"}`
	confirmsByCode = `assent_confirmations_total{flow="newsletter",method="code"}`
	readers        = `assent_confirmed_readers{list="weekly"}`
)

func throttled(reason string) string {
	return `assent_requests_throttled_total{reason="` + reason + `"}`
}
func skipped(reason string) string { return `assent_signups_skipped_total{reason="` + reason + `"}` }
func expired(flow, reason string) string {
	return `assent_attempts_expired_total{flow="` + flow + `",reason="` + reason + `"}`
}

func TestEachStepOfTheFunnelMovesItsCounterAndNoOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits+"mailbox_per_day = 2\n[blocked]\naddresses = [\""+eve+"\"]\n")
		for name, value := range s.scrape() {
			if value != 0 && !regexp.MustCompile(`^assent_(build_info|database_up|http_)`).MatchString(name) {
				t.Errorf("%s starts at %v", name, value)
			}
		}

		s.expectMoves(series{signups: 2, accepted: 2}, func() {
			s.Post(t, "/api/newsletter/subscribe", object{"email": ana, "consent": true, "first_name": "Anabel", "source": "sidebar"}).Expect(t, http.StatusAccepted)
			s.SubscribeAll(t, ben)
			s.Subscribe(t, "no address").Expect(t, http.StatusUnprocessableEntity)
		})
		s.expectMoves(series{signups: 2, throttled("cooldown"): 1, skipped("blocked"): 1}, func() { s.SubscribeAll(t, ana, eve) })
		s.pass(2 * time.Minute)
		s.expectMoves(series{confirmsByCode: 1, timedConfirms: 1}, func() { s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code) })
		s.expectMoves(series{signups: 2, skipped("already_confirmed"): 1, skipped("nothing_to_resend"): 1}, func() {
			s.SubscribeAll(t, ana)
			s.Post(t, "/api/newsletter/resend", object{"email": cy}).Expect(t, http.StatusAccepted)
		})
		s.expectMoves(series{signups: 2, accepted: 1, expired("newsletter", "replaced"): 1, throttled("mailbox_limit"): 1}, func() { s.SubscribeAll(t, ben, "ben+more@example.org") })

		s.SMTP.RefuseRecipient(dee, "550 5.1.1 <"+dee+">: no such user")
		s.expectMoves(series{signups: 1, `assent_mail_delivery_failures_total{delivery="failed",flow="newsletter"}`: 1, expired("newsletter", "undeliverable"): 1, "assent_bounces_total": 1},
			func() { s.SubscribeAll(t, dee) })
		s.expectMoves(series{"assent_verifications_total": 1, `assent_mail_accepted_total{flow="verification"}`: 1}, func() {
			s.Verify(t, "user-42", "first", cy).Expect(t, http.StatusCreated)
			s.Verify(t, "user-42", "first", cy).Expect(t, http.StatusCreated)
		})
		s.expectMoves(series{expired("newsletter", "timeout"): 1, expired("verification", "timeout"): 1}, func() { s.pass(31 * time.Minute) })

		now := s.scrape()
		expect.Equal(t, "confirmed within one minute and within five", []float64{
			now[`assent_time_to_confirm_seconds_bucket{flow="newsletter",le="60"}`], now[`assent_time_to_confirm_seconds_bucket{flow="newsletter",le="300"}`]}, []float64{0, 1})
		expect.Equal(t, "conversion", now[`assent_conversion_ratio{flow="newsletter"}`], 1.0/3)
		expect.Equal(t, "timed sends", now[`assent_provider_request_duration_seconds_count{outcome="ok",provider="smtp"}`], 4)
		expect.Equal(t, "readers", now[readers], 1)

		s.expectMoves(series{`assent_list_opt_outs_total{list="weekly"}`: 1, "assent_global_opt_outs_total": 1}, func() {
			for range 2 {
				s.Call(t, "/v1/unsubscribes", object{"email": ana, "list": "weekly"}).Expect(t, http.StatusOK)
				s.Call(t, "/v1/unsubscribes", object{"email": ben}).Expect(t, http.StatusOK)
			}
		})
		expect.Equal(t, "readers after the opt-out", s.scrape()[readers], 0)
		expect.NoText(t, s.Read(t, "/metrics").Body, "@", "example.org", "Anabel", "sidebar", "user-42", "no such user")
	})
}

func TestHeldMailIsCountedOnItsWayOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "off"))
		s.expectMoves(series{signups: 2, accepted: 1, "assent_mail_held_total": 1}, func() { s.SubscribeAll(t, ana, ben) })
		s.pass(2 * time.Minute)
		s.expectMoves(series{signups: 1, throttled("surge"): 1}, func() { s.SubscribeAll(t, ana) })
		now := s.scrape()
		expect.Equal(t, "holding, room and held", []float64{now["assent_surge_holding"], now["assent_surge_allowance_left"], now[`assent_outbox_jobs{kind="mail",state="held"}`]}, []float64{1, 0, 1})
		if age := now[`assent_outbox_oldest_job_age_seconds{kind="mail",state="held"}`]; age < 119 {
			t.Errorf("mail that has been held for two minutes is %v seconds old", age)
		}

		s.expectMoves(series{confirmsByCode: 1, timedConfirms: 1, "assent_mail_held_released_total": 1, accepted: 1}, func() { s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code) })
		s.settle()
		now = s.scrape()
		expect.Equal(t, "holding, room and readers", []float64{now["assent_surge_holding"], now["assent_surge_allowance_left"], now[readers]}, []float64{1, 5, 1})
		s.Call(t, "/v1/erasures", object{"email": ana}).Expect(t, http.StatusOK)
		expect.Equal(t, "readers after an erasure", s.scrape()[readers], 0)
	})
}

func TestAnImportsOldOptOutsAndComplaintsRaiseNoAlarm(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits)
		s.expectMoves(series{`assent_imported_readers_total{list="weekly"}`: 1}, func() {
			s.Do(t, http.MethodPost, "/v1/imports?list=weekly&consent_source=old+form",
				"email,status\n"+ana+",subscribed\n"+ben+",unsubscribed\n"+cy+",bounced\n"+dee+",complained\n",
				"Authorization", "Bearer "+harness.APIKey, "Content-Type", "application/octet-stream").Expect(t, http.StatusOK)
		})
		expect.Equal(t, "readers and suppressed addresses", []int{int(s.scrape()[readers]), s.count(`subscribers WHERE suppressed IS NOT NULL`)}, []int{1, 2})
	})
}

func TestResendsWordIsCounted(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(noLimits+weekly+"resend_topic_id = \"topic\"\nresend_segment_id = \"segment\"\n"))
		fake := d.MailThroughResend(t, resendtest.Options{})
		fake.CreateTopic(resendtest.Topic{ID: "topic"})
		fake.CreateSegment("segment")
		s := startRigOn(t, d)
		fake.Advance(time.Until(s.Clock.Now()))
		fake.SetEndpoint(resendtest.Endpoint{URL: s.URL + "/webhooks/resend"})
		t.Cleanup(func() { fake.SetEndpoint(resendtest.Endpoint{}) })

		s.expectMoves(series{signups: 3, accepted: 3, `assent_mail_delivered_total{flow="newsletter"}`: 3}, func() { s.SubscribeAll(t, ana, ben, cy) })
		s.expectMoves(series{"assent_bounces_total": 1, `assent_mail_delivery_failures_total{delivery="bounced",flow="newsletter"}`: 1, expired("newsletter", "undeliverable"): 1},
			func() { fake.Bounce(ana, true) })
		s.expectMoves(series{signups: 1, skipped("suppressed"): 1}, func() { s.SubscribeAll(t, ana) })
		s.expectMoves(series{confirmsByCode: 1, timedConfirms: 1, "assent_sync_failures_total": 1}, func() {
			fake.Script(resendtest.Unavailable().On(http.MethodGet, "/contacts/*"))
			expect.Equal(t, "confirmed", s.TryCode(t, cy, regexp.MustCompile(`(?i)code.*\b(\d{6})\b`).FindStringSubmatch(fake.MailsTo(cy)[0].Text)[1]), true)
		})
		s.expectMoves(series{"assent_complaints_total": 1, "assent_global_opt_outs_total": 1, expired("newsletter", "cancelled"): 1}, func() { fake.Complain(ben) })
	})
}

const weekly = "[[lists]]\nkey = \"weekly\"\nname = \"The Weekly\"\nconsent_text = \"Send it.\"\nform_version = \"1\"\npolicy_version = \"1\"\n"

// SQLite is in the same process, and cannot be out of reach.
func TestAScrapeStillAnswersWithTheDatabaseAway(t *testing.T) {
	t.Parallel()
	s := startRig(t, harness.Postgres, noLimits)
	scraper, revoked, unseen := s.newKey("prometheus", "metrics"), s.newKey("old", "metrics"), s.newKey("new", "metrics")
	scrape := func(key string) harness.Reply {
		return s.Do(t, http.MethodGet, "/metrics", "", "Authorization", "Bearer "+key)
	}
	s.SubscribeAll(t, ana)
	s.settle()
	scrape(scraper).Expect(t, http.StatusOK)
	scrape(revoked).Expect(t, http.StatusOK)
	s.assent(0, "keys", "revoke", "old")
	scrape(revoked).Expect(t, http.StatusUnauthorized)

	name := harness.Rows(t, s.DB, `SELECT current_database()::text`)[0][0].(string)
	admin := must(sql.Open("pgx", os.Getenv("ASSENT_TEST_DATABASE_URL")))
	defer admin.Close()
	harness.Rows(t, admin, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS false`)
	harness.Eventually(t, "its connections are closed", func() bool {
		return len(harness.Rows(t, admin, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '`+name+`'`)) == 0
	})

	for _, key := range []string{scraper, harness.APIKey} {
		away := parseSeries(scrape(key).Expect(t, http.StatusOK).Body)
		up, told := away["assent_database_up"]
		if _, guessed := away[readers]; up != 0 || !told || away[signups] != 1 || guessed {
			t.Errorf("with the database away, the scrape is %v", away)
		}
	}
	scrape(revoked).Expect(t, http.StatusServiceUnavailable)
	scrape(unseen).Expect(t, http.StatusServiceUnavailable)

	harness.Rows(t, admin, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS true`)
	harness.Eventually(t, "the database is seen again", func() bool { return s.scrape()["assent_database_up"] == 1 })
}

var (
	selector = regexp.MustCompile(`(assent_[a-z_]+)(?:\{([^}]*)\})?`)
	matcher  = regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
)

func TestAlertsAndTheManualNameTheMetricsThatThereAre(t *testing.T) {
	t.Parallel()
	scraped := slices.Collect(maps.Keys(startRig(t, harness.SQLite, noLimits).scrape()))
	exists := func(name string, labels ...string) bool {
		return slices.ContainsFunc(scraped, func(each string) bool {
			return (each == name || strings.HasPrefix(each, name+"{")) && containsAll(each, labels...)
		})
	}
	selectors := selector.FindAllStringSubmatch(string(must(os.ReadFile("../../examples/alerts.yml"))), -1)
	if len(selectors) == 0 {
		t.Error("the alerts name no metric")
	}
	for _, found := range selectors {
		if !exists(found[1]) {
			t.Errorf("an alert names %s, which is no metric", found[1])
		}
		for _, label := range matcher.FindAllStringSubmatch(found[2], -1) {
			for value := range strings.SplitSeq(label[2], "|") {
				if !exists(found[1], label[1]+`="`+value+`"`) {
					t.Errorf("an alert names %s, but no series has %s=%q", found[0], label[1], value)
				}
			}
		}
	}

	manual := string(must(os.ReadFile("../../docs/operations.md")))
	for _, each := range scraped {
		name := regexp.MustCompile(`(_bucket|_sum|_count)?(\{.*)?$`).ReplaceAllString(each, "")
		if !strings.Contains(manual, "`"+name+"`") {
			t.Fatalf("the manual leaves out %s", name)
		}
	}
}
