package privacy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestADamagedEntryFailsOnlyItsCommandAndCanBeRepaired(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		for _, damage := range []string{`"of another shape"`, ``, `{"cut off`} {
			s.Exec(t, `UPDATE marks SET value = $1 WHERE name = 'surge'`, damage)
			s.Subscribe(t, ben, "weekly").Expect(t, http.StatusInternalServerError)
			expect.Equal(t, "entries left as they were", s.Count(t, `marks WHERE name = 'surge' AND value = '`+damage+`'`), 1)
		}
		prove(t, s, "42", cy)
		expect.InOrder(t, s.Logs.String(), "request failed", `\"surge\" cannot be decoded`, "assent repair")

		expect.Equal(t, "the list", program.Run(t.Context(), s.Env, "repair").Expect(t, 0).Stdout, "surge\n")
		s.Env["ASSENT_ORIGIN"] = s.URL // the doctor calls it
		expect.InOrder(t, program.Run(t.Context(), s.Env, "doctor").Expect(t, 1).Stdout, "FAILED", "entries", `"surge"`, "assent repair")
		program.Run(t.Context(), s.Env, "repair", "surge", "--value", "{").Expect(t, 1)
		program.Run(t.Context(), s.Env, "repair", "home", "--reset").Expect(t, 1)
		program.Run(t.Context(), s.Env, "repair", "surg", "--reset").Expect(t, 1)
		expect.Equal(t, "what is printed", program.Run(t.Context(), s.Env, "repair", "surge", "--reset").Expect(t, 0).Stdout, "{\"cut off\n")
		s.Join(t, ben, "weekly")
	})
}

func TestADamagedHistoryOfWordingsIsNotTakenAsEmpty(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual)).Reconfigure(t, strings.Replace(usual, "form-1", "form-2", 1))
		oldForm := func() harness.Reply {
			return s.Post(t, "/api/newsletter/subscribe", object{"email": ana, "consent": true, "list": "weekly", "form_version": "form-1"})
		}
		history := strings.TrimSpace(program.Run(t.Context(), s.Env, "repair", "wordings").Expect(t, 0).Stdout)
		for _, damage := range []string{"", history[1:]} {
			s.Exec(t, `UPDATE marks SET value = $1 WHERE name = 'wordings'`, damage)
			oldForm().Expect(t, http.StatusInternalServerError)
		}
		expect.InOrder(t, program.Run(t.Context(), s.Env, "serve").Expect(t, 1).Stderr, `"wordings" cannot be decoded`)

		expect.Equal(t, "what it held", program.Run(t.Context(), s.Env, "repair", "wordings", "--value", history).Expect(t, 0).Stdout, history[1:]+"\n")
		oldForm().Expect(t, http.StatusAccepted)
	})
}

func TestADamagedAttemptIsNamedAndIsNoOutage(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.SignUp(t, ana, "weekly")
		id := objects(s.Read(t, s.SubscriberPath(t, ana)+"/signups").JSON(t)["data"])[0]["attempt"].(object)["id"].(string)
		s.Exec(t, `UPDATE attempts SET lists = '[{'`)
		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusInternalServerError)
		expect.InOrder(t, s.Logs.String(), "attempt "+id+`\" cannot be decoded`)
	})
}
