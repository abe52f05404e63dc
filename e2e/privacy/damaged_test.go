package privacy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestADamagedEntryFailsOnlyItsCommandAndCanBeRepaired(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		for _, damage := range []string{`"of another shape"`, ``, `{"cut off`} {
			s.exec(t, `UPDATE marks SET value = $1 WHERE name = 'surge'`, damage)
			s.Subscribe(t, ben, "weekly").Expect(t, http.StatusInternalServerError)
			expect.Equal(t, "entries left as they were", s.count(t, `marks WHERE name = 'surge' AND value = '`+damage+`'`), 1)
		}
		s.prove(t, "42", cy)
		expectInOrder(t, s.Logs.String(), "request failed", `\"surge\" cannot be decoded`, "assent repair")

		expect.Equal(t, "the list", s.assent(t, "repair").expectExit(t, 0).stdout, "surge\n")
		s.Env["ASSENT_ORIGIN"] = s.URL // the doctor calls it
		expectInOrder(t, s.assent(t, "doctor").expectExit(t, 1).stdout, "FAILED", "entries", `"surge"`, "assent repair")
		s.assent(t, "repair", "surge", "--value", "{").expectExit(t, 1)
		s.assent(t, "repair", "home", "--reset").expectExit(t, 1)
		s.assent(t, "repair", "surg", "--reset").expectExit(t, 1)
		expect.Equal(t, "what is printed", s.assent(t, "repair", "surge", "--reset").expectExit(t, 0).stdout, "{\"cut off\n")
		s.join(t, ben, "weekly")
	})
}

func TestADamagedHistoryOfWordingsIsNotTakenAsEmpty(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual).restart(t, strings.Replace(usual, "form-1", "form-2", 1))
		oldForm := func() harness.Reply {
			return s.Post(t, "/api/newsletter/subscribe", object{"email": ana, "consent": true, "list": "weekly", "form_version": "form-1"})
		}
		history := strings.TrimSpace(s.assent(t, "repair", "wordings").expectExit(t, 0).stdout)
		for _, damage := range []string{"", history[1:]} {
			s.exec(t, `UPDATE marks SET value = $1 WHERE name = 'wordings'`, damage)
			oldForm().Expect(t, http.StatusInternalServerError)
		}
		expectInOrder(t, s.assent(t, "serve").expectExit(t, 1).stderr, `"wordings" cannot be decoded`)

		expect.Equal(t, "what it held", s.assent(t, "repair", "wordings", "--value", history).expectExit(t, 0).stdout, history[1:]+"\n")
		oldForm().Expect(t, http.StatusAccepted)
	})
}

func TestADamagedAttemptIsNamedAndIsNoOutage(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.signUp(t, ana, "weekly")
		id := objects(s.Read(t, s.subscriberPath(t, ana)+"/signups").JSON(t)["data"])[0]["attempt"].(object)["id"].(string)
		s.exec(t, `UPDATE attempts SET lists = '[{'`)
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusInternalServerError)
		expectInOrder(t, s.Logs.String(), "attempt "+id+`\" cannot be decoded`)
	})
}
