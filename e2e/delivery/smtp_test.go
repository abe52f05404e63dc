package delivery_test

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestMailAfterAnIdleSpellGoesOnceOnAFreshConnection(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)
		d.SMTP.CloseIdle()
		r.SubscribeAll(t, ben)
		d.Drain(t)
		d.SMTP.ExpireIdle("451 4.4.2 Timeout")
		r.SubscribeAll(t, cy)

		expectOneEach(t, d, ana, ben, cy)
		if got := d.SMTP.Accepted(); got != 3 {
			t.Errorf("%d connections were made, want 3", got)
		}
	})
}

func TestSilentServerDelaysNoSignupAndLosesNoMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.Silence()
		r := d.Start(t)
		emails := readers(20)
		r.SubscribeAll(t, emails...)
		expect.Fields(t, lastSignup(t, r, emails[19]), harness.Object{"delivery": "queued"})

		d.AwaitLog(t, "SMTP greeting at "+d.SMTP.Address()+": timed out", 1)
		d.SMTP.Resume()
		expectOneEach(t, d, emails...)
		for _, email := range emails {
			expect.Fields(t, lastSignup(t, r, email), harness.Object{"delivery": "sent"})
			confirm(t, r, r, email, d.SMTP.Wait(t, email).Link)
		}
	})
}

func TestEachMailHasItsOwnIDsAndBothPartsHoldLinkAndCode(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)
		r.SubscribeAll(t, ana)
		r.StartVerification(t, ana, "first", ana)

		seen := map[string]bool{}
		for range 3 {
			mail := d.SMTP.Wait(t, ana)
			_, token, _ := strings.Cut(mail.Link, "token=")
			for _, name := range []string{"Message-Id", "X-Entity-Ref-Id"} {
				values := mail.Header[name]
				if len(values) != 1 || seen[name+values[0]] || strings.Contains(values[0], token) {
					t.Fatalf("%s is %q, want one value that is new and free of the token", name, values)
				}
				seen[name+values[0]] = true
			}
			if _, err := mail.Header.Date(); err != nil || len(mail.Header["Date"]) != 1 {
				t.Errorf("Date is %q", mail.Header["Date"])
			}
			if page := html.UnescapeString(mail.HTML); mail.Code == "" || !strings.Contains(page, mail.Link) || !strings.Contains(page, mail.Code) {
				t.Errorf("the parts do not both hold the link %q and the code %q", mail.Link, mail.Code)
			}
		}
	})
}

func TestDroppedReplyRepeatsTheSameMessageIDAndLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.DropNextReply()
		r := d.Start(t)
		r.SubscribeAll(t, ana)
		d.Drain(t)

		mails := d.SMTP.Messages(ana)
		if len(mails) != 2 || !bytes.Equal(mails[0].Raw, mails[1].Raw) {
			t.Fatalf("got %d mails, want the same one twice", len(mails))
		}
		if id := lastSignup(t, r, ana)["message_id"].(string); !strings.Contains(mails[1].Header.Get("Message-ID"), id) {
			t.Errorf("Message-ID is %s, want %s in it", mails[1].Header.Get("Message-ID"), id)
		}
		confirm(t, r, r, ana, mails[0].Link)
	})
}

func TestRefusedRecipientIsNotTriedAgainAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseRecipient(ana, "550 5.1.1 User unknown")
		r := d.Start(t)
		id := r.StartVerification(t, ana, "first", ana)
		r.SubscribeAll(t, ben)
		d.Drain(t)
		expect.Fields(t, r.Verification(t, id), harness.Object{"delivery": "failed", "status": "expired", "reason": "undeliverable"})

		d.SMTP.RefuseRecipient(ana, "")
		d.Clock.Advance(pastRetries)
		r.SubscribeAll(t, cy)
		expectOneEach(t, d, ben, cy)
		if listed := d.Count(t, `jobs WHERE state = 'dead' AND problem LIKE '%User unknown%'`); listed != 1 {
			t.Errorf("%d refused mails are listed, want 1", listed)
		}
	})
}

func TestGreylistedRecipientIsTriedAgainAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseRecipient(ana, "450 4.2.0 Greylisted")
		r := d.Start(t)
		id := r.StartVerification(t, ana, "first", ana)
		awaitFailures(t, d, 1)
		r.SubscribeAll(t, ben)
		d.SMTP.Wait(t, ben)
		expectProblem(t, r.Verification(t, id), "Greylisted")

		d.SMTP.RefuseRecipient(ana, "")
		expectOneEach(t, d, ana, ben)
	})
}

func TestDamagedMailJobIsKeptDeadAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.SMTP.RefuseSender(harness.RelayDown)
		r := d.Start(t)
		id := r.StartVerification(t, ana, "first", ana)
		r.Stop()
		damagePayloads(t, d, "mail")

		d.SMTP.RefuseSender("")
		r = d.Start(t)
		r.SubscribeAll(t, ben)
		expectOneEach(t, d, ben)
		expect.Fields(t, r.Verification(t, id), harness.Object{"delivery": "failed"})
		if got := d.Count(t, `jobs WHERE state = 'dead'`); got != 1 {
			t.Errorf("%d jobs are dead, want 1", got)
		}
	})
}

func TestRelayThatIsDownIsProbedNotHammered(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(unthrottled))
		d.Env["ASSENT_SMTP_URL"] += "&connections=1"
		d.SMTP.RefuseSender(harness.RelayDown)
		r := d.Start(t)
		emails := readers(40)
		subscribeAcross(t, []*harness.Replica{r}, emails)
		awaitFailures(t, d, 2)
		d.SMTP.RefuseSender("")

		expectOneEach(t, d, emails...)
		if failed := strings.Count(d.Logs.String(), "mail not sent"); failed > len(emails)/4 {
			t.Errorf("%d tries failed for %d waiting mails, want only a few probes", failed, len(emails))
		}
	})
}
