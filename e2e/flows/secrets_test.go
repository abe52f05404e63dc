package flows_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// encodings are the forms in which a secret might be kept by mistake. Base64
// has one for each place in a longer text at which the secret may start.
func encodings(secret string) []string {
	forms := []string{secret, hex.EncodeToString([]byte(secret))}
	for skip := range 3 {
		whole := []byte(secret[skip:])
		if whole = whole[:len(whole)/3*3]; len(whole) >= 6 {
			forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
		}
	}
	return forms
}

func expectNoSecrets(t *testing.T, where, text string, mails ...*harness.Mail) {
	t.Helper()
	secrets := []string{harness.APIKey, harness.SecretKey, resendtest.APIKey}
	var forms []string
	for _, m := range mails {
		token := harness.TokenOf(t, m.Link)
		// A million guesses undo a code's plain hash.
		codeHash := sha256.Sum256([]byte(m.Code))
		secrets = append(secrets, token, string(expectSturdyToken(t, token)), string(codeHash[:]))
		forms = append(forms, encodings(m.Code)[1:]...)

		// Six digits turn up by chance in hexadecimal and in fractions of a second.
		if strings.Contains(text, m.Code) && regexp.MustCompile(`(^|[^.0-9a-f])`+m.Code+`($|[^0-9a-f])`).MatchString(text) {
			t.Errorf("the code %s is in %s", m.Code, where)
		}
	}
	for _, secret := range secrets {
		forms = append(forms, encodings(secret)...)
	}
	for _, form := range forms {
		if strings.Contains(text, form) {
			t.Errorf("the secret %q is in %s", form, where)
		}
	}
}

// atRest is all that a copy of the database holds: its rows, and SQLite's files with their log.
func atRest(t *testing.T, s *harness.Replica) string {
	t.Helper()
	parts := s.Dump(t)
	if s.Database == harness.SQLite {
		for _, name := range []string{"assent.db", "assent.db-wal"} {
			content, err := os.ReadFile(filepath.Join(s.Env["ASSENT_DATA_DIR"], name))
			if err != nil {
				t.Fatal(err)
			}
			parts = append(parts, string(content))
		}
	}
	return strings.Join(parts, "\n")
}

func TestDatabaseHoldsNoSecretEvenWhileMailWaits(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly+"link_lifetime = \"1h\"\n"))
		d.AddResend(t, resendtest.Options{})
		s := d.Start(t)
		greylist(t, s, ana, func() { s.Subscribe(t, ana).Expect(t, http.StatusAccepted) })
		greylist(t, s, ben, func() { s.Verify(t, "42", "key", ben).Expect(t, http.StatusCreated) })
		expect.Equal(t, "mails that wait", s.Count(t, `jobs WHERE payload IS NOT NULL`), 2)
		waiting := atRest(t, s)
		expect.Text(t, waiting, ana, ben)

		s.Clock.Advance(greylisting)
		toAna, toBen := s.NextMail(t, ana), s.NextMail(t, ben)
		expect.Equal(t, "attempts, had one been issued anew", s.Count(t, "attempts"), 2)
		expectNoSecrets(t, "the database while mail waits", waiting, toAna, toBen)

		s.EnterCode(t, "newsletter", ana, toAna.Code).Expect(t, http.StatusSeeOther)
		s.ConsumeToken(t, harness.TokenOf(t, toBen.Link)).Expect(t, http.StatusOK)
		expectNoSecrets(t, "the database afterwards", atRest(t, s), toAna, toBen)
		expect.Equal(t, "payloads that are kept", s.Count(t, `jobs WHERE payload IS NOT NULL`), 0)
	})
}

func TestDatabaseHoldsNoSecretOfCapturedMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public(harness.Weekly))
		d.Env["ASSENT_MAIL"] = "capture"
		s := d.Start(t)
		s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
		captured := s.Call(t, waitPath, object{"email": ana}).Expect(t, http.StatusOK).JSON(t)
		expect.Equal(t, "captured mails", s.Count(t, "inbox"), 1)
		expectNoSecrets(t, "the database", atRest(t, s), &harness.Mail{Link: captured["link"].(string), Code: captured["code"].(string)})
	})
}

func TestNoAPIAnswerHoldsATokenOrCode(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		created := s.Verify(t, "42", "key", ana)
		id, verification := created.ID(t), s.NextMail(t, ana)
		subscribed := s.Call(t, "/v1/subscriptions", object{"email": ana, "consent": true})
		signup := s.NextMail(t, ana)

		readAll := func() []harness.Reply {
			subscriber := s.SubscriberPath(t, ana)
			return []harness.Reply{
				s.Verify(t, "42", "key", ana), s.Read(t, verificationsPath+"/"+id), s.Read(t, verificationsPath+"?user_id=42"),
				s.LookUp(t, ana), s.Read(t, subscriber), s.Read(t, subscriber+"/events"), s.Read(t, subscriber+"/signups"),
			}
		}
		replies := append(readAll(), created, subscribed,
			s.ConsumeCode(t, id, verification.Code, "Idempotency-Key", "key"),
			s.ConsumeToken(t, harness.TokenOf(t, verification.Link), "Idempotency-Key", "key"),
			s.EnterCode(t, "newsletter", ana, signup.Code), s.Call(t, "/v1/unsubscribes", object{"email": ana}))
		for _, reply := range append(replies, readAll()...) {
			if reply.Status >= http.StatusBadRequest {
				t.Errorf("got %d %s", reply.Status, reply.Body)
			}
			expectNoSecrets(t, wholeText(reply), wholeText(reply), verification, signup)
		}
	})
}

func TestLogsAndErrorsHoldNoSecretAddressOrMailText(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// Each has this in its name, so that no spelling or escaping hides it from the search.
		const mark = "quixote"
		const reader, user, refused, filtered = "Quixote1@example.org", "quixote2@example.org", "quixote3@example.org", "quixote4@example.org"
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoIPLimit+"mailbox_per_day = 2\n"))
		var failures []string
		fails := func(replies ...harness.Reply) {
			t.Helper()
			for _, reply := range replies {
				if failures = append(failures, wholeText(reply)); reply.Status < http.StatusBadRequest {
					t.Errorf("got %d, want an error", reply.Status)
				}
			}
		}

		expired := s.SignUp(t, reader)
		s.Subscribe(t, reader).Expect(t, http.StatusAccepted)
		s.Clock.Advance(time.Hour)
		s.Browser(t).Open(expired.Link).Press()
		renewed := s.NextMail(t, reader)
		askAgain(t, s, reader, "weekly")
		s.Browser(t).Open(renewed.Link + ".")
		mend := failInserts(t, s, "consent_events")
		fails(s.Browser(t).Open(renewed.Link).Press().Reply, s.EnterCode(t, "newsletter", reader, renewed.Code), s.Call(t, "/v1/unsubscribes", object{"email": reader}))
		mend()
		s.Confirm(t, renewed.Link)
		s.Leave(t, reader, "")

		oldID, replaced := verify(t, s, "42", "first", user)
		id, current := verify(t, s, "42", "second", user)
		token := harness.TokenOf(t, current.Link)
		fails(s.ConsumeCode(t, id, replaced.Code), s.ConsumeToken(t, token+"x"), s.EnterCode(t, "verify", user, replaced.Code))
		s.ConsumeCode(t, id, current.Code).Expect(t, http.StatusOK)
		expectReplayOf(t, s.Verify(t, "42", "second", user), id)
		fails(
			s.Verify(t, "42", "second", reader), s.Verify(t, "42", "third", user), s.Verify(t, "42", "", user), s.Verify(t, "42", "third", user+"@"),
			s.ConsumeToken(t, token), s.ConsumeToken(t, harness.TokenOf(t, replaced.Link)), s.ConsumeCode(t, oldID, replaced.Code), s.ConsumeCode(t, token, current.Code),
			s.Call(t, verificationsPath+"/consume", object{"token": []string{token}}), s.Call(t, verificationsPath+"/consume", object{"token": token, "email": user}),
			s.Call(t, "/v1/subscribers/lookup", object{"email": object{"address": user}}), createRaw(t, s, "third", `{"email": "`+user+`", `),
			s.LookUp(t, refused), s.Read(t, "/v1/subscribers/"+user), s.Read(t, verificationsPath+"?user_id=42&limit="+url.QueryEscape(user)),
			s.Subscribe(t, user+"."), s.Subscribe(t, user, user), s.Post(t, subscribePath, object{"email": []string{user}}),
			s.Post(t, "/v1/unsubscribes", object{"email": user}, "Authorization", "Bearer "+harness.APIKey+"x"),
			s.Do(t, http.MethodPut, current.Link, ""), s.Do(t, http.MethodGet, "/api/verify/"+token, ""),
		)

		// A mail server's refusal quotes the address, and may quote the mail.
		s.SMTP.RefuseRecipient(refused, "550 5.1.1 <"+refused+">: Recipient address rejected")
		s.Subscribe(t, refused).Expect(t, http.StatusAccepted)
		s.Drain(t)
		s.SMTP.RefuseMessage("554 5.7.1 Mail for " + filtered + " has a listed URL " + current.Link)
		blocked := s.Verify(t, "7", "key", filtered).ID(t)
		harness.Eventually(t, "both refusals are logged", func() bool { return strings.Count(s.Logs.String(), "mail not sent") >= 2 })
		failures = append(failures,
			s.Signups(t, refused)[0]["attempt"].(object)["delivery_problem"].(string), s.Verification(t, blocked)["delivery_problem"].(string))
		s.Stop()

		expect.Text(t, s.Logs.String(), id, "Recipient address rejected", "has a listed URL", "a fault")
		for where, text := range map[string]string{"the log": s.Logs.String(), "an error": strings.Join(failures, "\n")} {
			expectNoSecrets(t, where, text, expired, renewed, replaced, current)
			expect.NoText(t, text, mark, "Someone asked", harness.WeeklyWording)
		}
	})
}
