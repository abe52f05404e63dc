package delivery_test

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMailAfterAnIdleSpellGoesOnceOnAFreshConnection(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		r := d.Start(t)
		subscribe(t, r, ana)
		d.Drain(t)
		d.SMTP.CloseIdle()
		subscribe(t, r, ben)
		d.Drain(t)
		d.SMTP.ExpireIdle("451 4.4.2 Timeout")
		subscribe(t, r, cy)

		expectOneEach(t, d, ana, ben, cy)
		if got := d.SMTP.Accepted(); got != 3 {
			t.Errorf("%d connections were made, want 3", got)
		}
	})
}

func TestSilentServerDelaysNoSignupAndLosesNoMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.SMTP.Silence()
		r := d.Start(t)
		emails := readers(20)
		subscribe(t, r, emails...)
		expectFields(t, lastSignup(t, r, emails[19]), "delivery", "queued")

		awaitLog(t, d, "SMTP greeting at "+d.SMTP.Address()+": timed out", 1)
		d.SMTP.Resume()
		expectOneEach(t, d, emails...)
		for _, email := range emails {
			expectFields(t, lastSignup(t, r, email), "delivery", "sent")
			confirm(t, r, r, email, d.SMTP.Wait(t, email).Link)
		}
	})
}

func TestEachMailHasItsOwnIDsAndBothPartsHoldLinkAndCode(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		r := d.Start(t)
		subscribe(t, r, ana)
		d.Drain(t)
		subscribe(t, r, ana)
		verify(t, r, ana)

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
		d := deploy(t, db)
		d.SMTP.DropNextReply()
		r := d.Start(t)
		subscribe(t, r, ana)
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
		d := deploy(t, db)
		d.SMTP.RefuseRecipient(ana, "550 5.1.1 User unknown")
		r := d.Start(t)
		id := verify(t, r, ana)
		subscribe(t, r, ben)
		d.Drain(t)
		expectFields(t, verification(t, r, id), "delivery", "failed", "status", "expired", "reason", "undeliverable")

		d.SMTP.RefuseRecipient(ana, "")
		d.Clock.Advance(pastRetries)
		subscribe(t, r, cy)
		expectOneEach(t, d, ben, cy)
		if listed := d.Count(t, `jobs WHERE state = 'dead' AND problem LIKE '%User unknown%'`); listed != 1 {
			t.Errorf("%d refused mails are listed, want 1", listed)
		}
	})
}

func TestGreylistedRecipientIsTriedAgainAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.SMTP.RefuseRecipient(ana, "450 4.2.0 Greylisted")
		r := d.Start(t)
		id := verify(t, r, ana)
		awaitFailures(t, d, 1)
		subscribe(t, r, ben)
		d.SMTP.Wait(t, ben)
		expectProblem(t, verification(t, r, id), "Greylisted")

		d.SMTP.RefuseRecipient(ana, "")
		expectOneEach(t, d, ana, ben)
	})
}

func TestDamagedMailJobIsKeptDeadAndHoldsNobodyUp(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.SMTP.RefuseSender(relayDown)
		r := d.Start(t)
		id := verify(t, r, ana)
		r.Stop()
		damagePayloads(t, d, "mail")

		d.SMTP.RefuseSender("")
		r = d.Start(t)
		subscribe(t, r, ben)
		expectOneEach(t, d, ben)
		expectFields(t, verification(t, r, id), "delivery", "failed")
		if got := d.Count(t, `jobs WHERE state = 'dead'`); got != 1 {
			t.Errorf("%d jobs are dead, want 1", got)
		}
	})
}

func TestRelayThatIsDownIsProbedNotHammered(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db)
		d.Env["ASSENT_SMTP_URL"] += "&connections=1"
		d.SMTP.RefuseSender(relayDown)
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
