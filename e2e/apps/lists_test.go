package apps_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

func listKeys(t *testing.T, s *harness.Replica) []any {
	t.Helper()
	return harness.Column(s.ReadList(t, "/v1/lists"), "key")
}

func TestAListIsMadeEditedAndArchivedOnEveryReplicaWithNoRestart(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := harness.StartTwo(t, db, harness.Public(top+weekly))
		s, other := both[0], both[1]
		tips := object{
			"from": "Tips Desk <tips@example.org>", "welcome_text": "Read <b>this</b> {{.Site}}.\n\nYours,\nAda",
			"translations": object{"de": object{"consent_text": "Ja, bitte.", "welcome_text": "Hallo & danke."}},
		}
		first := s.PutList(t, "tips", tips).Expect(t, http.StatusCreated).JSON(t)["form_version"]
		// A public page reads no list from the database, so only the replica's own polling can make it appear.
		harness.Eventually(t, "the other replica offers the list", func() bool {
			return other.Do(t, http.MethodGet, "/api/newsletter/form?list=tips", "").Status == http.StatusOK
		})
		expect.Text(t, other.Read(t, "/metrics").Body, `assent_list_opt_outs_total{list="tips"} 0`)
		expect.Text(t, other.Join(t, ana, "tips").Header.Get("From"), "tips@example.org")
		welcome := s.NextMail(t, ana)
		expect.Text(t, welcome.Text, "Read <b>this</b> {{.Site}}.")
		expect.InOrder(t, welcome.HTML, "Read &lt;b&gt;this&lt;/b&gt; {{.Site}}.</p>", "Yours,<br>Ada")
		s.Confirm(t, signUpWith(t, s, ben, object{"lists": []string{"tips"}, "locale": "de"}).Link)
		expect.Text(t, s.NextMail(t, ben).Text, "Hallo & danke.")

		// A form that was loaded before an edit is recorded with the words that it showed.
		tips["consent_text"], tips["welcome_text"], tips["translations"] = "Send me more tips.", "", object{}
		s.PutList(t, "tips", tips).Expect(t, http.StatusOK)
		s.Confirm(t, signUpWith(t, s, cy, object{"lists": []string{"tips"}, "form_version": first}).Link)
		expect.Fields(t, s.Ledger(t, cy)[0], object{"consent_text": "Send me tips.", "form_version": first})

		waiting := s.SignUp(t, "dee@example.org", "tips")
		tips["archived"] = true
		s.PutList(t, "tips", tips).Expect(t, http.StatusOK)
		expect.Fields(t, other.ReadObject(t, "/v1/lists/tips"), object{"archived": true, "managed_in_file": false})
		other.Subscribe(t, "eve@example.org", "tips").ExpectBadField(t, "list")
		expect.NoText(t, other.Browser(t).Open("/").Body, "tips")
		s.Confirm(t, waiting.Link)
		s.ExpectEligibility(t, "tips", map[string]string{ana: "confirmed", "dee@example.org": "confirmed"})
		expect.Text(t, program.Output(t, s.Env, "export", "--list", "tips"), ana, ben, cy)
		s.Browser(t).Open(welcome.Link).Says(http.StatusOK, "Tips").Press()
		s.ExpectEligibility(t, "tips", map[string]string{ana: "unsubscribed", ben: "confirmed"})
		expect.Equal(t, "audit lines", s.Count(t, "actions WHERE action = 'save-list'"), 3)
	})
}

func TestAFormVersionNeverStandsForTwoTextsAndNoEditIsLostUnseen(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(top+weekly))
		version := func(settings object) any { return s.PutList(t, "tips", settings).JSON(t)["form_version"] }
		seen := map[any]bool{}
		for _, change := range []object{
			nil, {"consent_text": "Other."}, nil, {"name": "Hints"}, {"policy_version": "2"},
			{"translations": object{"de": object{"consent_text": "Ja."}}},
		} {
			made := version(change)
			expect.Equal(t, "an earlier wording had the version", seen[made], false)
			expect.Equal(t, "the version after a repeat", version(change), made)
			seen[made] = true
		}
		expect.Equal(t, "a given version", version(object{"form_version": "v1"}), "v1")
		expect.Equal(t, "after another setting", version(object{"link_lifetime": "48h"}), "v1")
		for range 2 {
			expect.Equal(t, "with new words", version(object{"form_version": "v1", "consent_text": "New."}), "v1.2")
		}

		read := s.Read(t, "/v1/lists/tips")
		expect.Equal(t, "what was read and sent back", s.PutList(t, "tips", read.JSON(t)).Body, read.Body)
		saves := 0
		for _, reply := range harness.AtOnce(4, func(i int) harness.Reply {
			return s.PutList(t, "tips", object{"name": strings.Repeat("x", i+1)}, "If-Match", read.Header.Get("ETag"))
		}) {
			if reply.Status == http.StatusOK {
				saves++
				continue
			}
			reply.ExpectProblem(t, http.StatusPreconditionFailed, "list_changed")
		}
		expect.Equal(t, "saves from one revision", saves, 1)

		stored := s.Read(t, "/v1/lists/tips").Body
		s.PutList(t, "tips", object{"name": "Other"}, "If-None-Match", "*").
			ExpectProblem(t, http.StatusPreconditionFailed, "list_changed")
		s.PutList(t, "tips", object{"name": "Other"}, "If-None-Match", `"1"`).ExpectBadField(t, "If-None-Match")
		s.PutList(t, "tips", object{"name": "Other"}, "If-None-Match", "*", "If-Match", `"1"`).
			ExpectBadField(t, "If-None-Match")
		expect.Equal(t, "the list after the refusals", s.Read(t, "/v1/lists/tips").Body, stored)
		s.PutList(t, "fresh", object{}, "If-None-Match", "*").Expect(t, http.StatusCreated)
	})
}

func TestABadListIsRefusedByItsFieldAndNothingIsStored(t *testing.T) {
	t.Parallel()
	folder := templatestest.Folder(t, map[string]string{
		"mail/gift.txt": "A gift\n{{.UnsubscribeURL}}\n", "mail/gift.html": `<a href="{{.UnsubscribeURL}}">Leave</a>`,
	})
	s := harness.Start(t, harness.SQLite,
		harness.Public("templates = '"+folder+"'\n"+top+weekly+"resend_topic_id = 't'\nlistmonk_list_id = 3\n"))
	for field, settings := range map[string]object{
		"key": {"key": "other"}, "name": {"name": "a\r\nBcc: x"}, "consent_text": {"consent_text": " "},
		"welcome_text": {"welcome_text": strings.Repeat("a", 10_001)}, "policy_version": {"policy_version": "\x00"},
		"policy_url": {"policy_url": "javascript:alert(1)"}, "confirmed_url": {"confirmed_url": "https://a.example/#\nx"},
		"from": {"from": "nobody"}, "remind_after": {"remind_after": "1ms"}, "locale": {"locale": "it"},
		"welcome_template": {"welcome_template": "confirm"}, "nmae": {"nmae": "x"},
		"translations.en": {"translations": object{"en": object{"consent_text": "Yes."}}},
		"translations.it": {"translations": object{"it": object{"consent_text": "Sì."}}},
		"fields[1].key":   {"fields": []object{{"key": "a", "label": "A"}, {"key": "a", "label": "B"}}},
		"offers[0].url":   {"offers": []object{{"key": "a", "name": "A", "url": "/a.pdf"}}},
		"resend_topic_id": {"resend_topic_id": "t"}, "listmonk_list_id": {"listmonk_list_id": 3},
	} {
		s.PutList(t, "tips", settings).ExpectBadField(t, field)
	}
	s.PutList(t, "Tips", nil).ExpectBadField(t, "key")
	s.PutList(t, "tips%20", nil).ExpectBadField(t, "key")
	s.PutList(t, "weekly", nil).ExpectProblem(t, http.StatusConflict, "managed_in_file")
	expect.Equal(t, "the lists", listKeys(t, s), []any{"weekly"})

	s.PutList(t, "tips", object{"welcome_template": "gift"}).Expect(t, http.StatusCreated)
	s.Join(t, ana, "tips")
	expect.Text(t, s.NextMail(t, ana).Text, "A gift")
	expect.Equal(t, "the second page", harness.Column(s.ReadList(t, "/v1/lists?limit=1&after=weekly"), "key"), []any{"tips"})
}

func TestTheDefaultListGivesWayToTheFirstOneUnlessItHasReaders(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(top))
	expect.Equal(t, "at first", listKeys(t, s), []any{"weekly"})
	s.PutList(t, "tips", nil).Expect(t, http.StatusCreated)
	expect.Equal(t, "after a restart", listKeys(t, s.Restart(t)), []any{"tips"})
	expect.Text(t, s.SignUp(t, ana).Text, "Send me tips.")

	s = harness.Start(t, harness.SQLite, harness.Public(top))
	s.Join(t, ana)
	s.PutList(t, "tips", nil).Expect(t, http.StatusCreated)
	expect.Equal(t, "with a reader", listKeys(t, s), []any{"weekly", "tips"})
	s.Join(t, ben, "weekly")
}

func TestAListThatLeavesTheFileIsArchivedAndCanBeOpenedAgain(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Public(top+weekly+"resend_topic_id = 't'\n"+offers))
	s.Join(t, ana, "weekly")
	// The topic goes to another list, which is possible only because the archived one is no longer synced.
	s = s.Reconfigure(t, top+offers+"resend_topic_id = 't'\n")
	list := s.ReadObject(t, "/v1/lists/weekly")
	expect.Fields(t, list, object{"name": "The Weekly", "archived": true, "managed_in_file": false})
	s.Subscribe(t, ben, "weekly").ExpectBadField(t, "list")

	list["archived"] = false
	s.PutList(t, "weekly", list).ExpectBadField(t, "resend_topic_id")
	delete(list, "resend_topic_id")
	expect.Fields(t, s.PutList(t, "weekly", list).Expect(t, http.StatusOK).JSON(t), object{"form_version": "v1"})
	s.Restart(t).Join(t, ben, "weekly")
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", ben: "confirmed"})
}
