package resendsync_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
}

func expectNone(t *testing.T, what string, got []string) {
	t.Helper()
	if len(got) > 0 {
		t.Errorf("%s: got %q, want none", what, got)
	}
}

// subscriber is what the look-up answers.
type subscriber struct {
	ID, Suppressed string
	Unsubscribed   bool
	Subscriptions  []struct{ List, Status string }
	Sync           struct{ Status, Problem string }
}

func subscriberOf(t *testing.T, s *harness.Replica, email string) (found subscriber) {
	t.Helper()
	decode(t, s.LookUp(t, email).Expect(t, http.StatusOK).Body, &found)
	return found
}

// expectConsent names all the lists that are confirmed in Assent.
func expectConsent(t *testing.T, s *harness.Replica, email string, lists ...list) {
	t.Helper()
	held := subscriberOf(t, s, email).Subscriptions
	for _, l := range []list{weekly, offers} {
		confirmed := slices.Contains(held, struct{ List, Status string }{l.key, "confirmed"})
		expect.Equal(t, email+" is confirmed for "+l.key, confirmed, slices.Contains(lists, l))
	}
}

// expectBroadcasts names all the lists that Resend would send, whether a broadcast names the topic or the segment.
func expectBroadcasts(t *testing.T, s *harness.Replica, email string, lists ...list) {
	t.Helper()
	for _, l := range []list{weekly, offers} {
		expect.Equal(t, email+" would get "+l.topic, s.Resend.WouldSend(email, l.topic, ""), slices.Contains(lists, l))
		expect.Equal(t, email+" would get "+l.segment, s.Resend.WouldSend(email, "", l.segment), slices.Contains(lists, l))
	}
}

// expectOnly is for a reader on whom both sides agree.
func expectOnly(t *testing.T, s *harness.Replica, email string, lists ...list) {
	t.Helper()
	expectConsent(t, s, email, lists...)
	expectBroadcasts(t, s, email, lists...)
	expect.Equal(t, "the sync of "+email, subscriberOf(t, s, email).Sync, subscriber{}.Sync)
}

// ledgerOf has lines such as "opt_in weekly" and "opt_out everything by api".
func ledgerOf(t *testing.T, s *harness.Replica, email string) (lines []string) {
	t.Helper()
	var events struct {
		Data []struct{ Action, List, Source string }
	}
	decode(t, s.Read(t, "/v1/subscribers/"+subscriberOf(t, s, email).ID+"/events").Expect(t, http.StatusOK).Body, &events)
	for _, event := range events.Data {
		line := event.Action + " " + cmp.Or(event.List, "everything")
		if event.Action == "opt_out" {
			line += " by " + event.Source
		}
		lines = append(lines, line)
	}
	return lines
}

// expectSinceJoining checks the ledger after the two lines of haveJoined.
func expectSinceJoining(t *testing.T, s *harness.Replica, email string, lines ...string) {
	t.Helper()
	expect.Equal(t, "the ledger of "+email, strings.Join(ledgerOf(t, s, email)[2:], ", "), strings.Join(lines, ", "))
}

func expectDelivery(t *testing.T, s *harness.Replica, verificationID, want string) {
	t.Helper()
	reply := s.Read(t, "/v1/email-verifications/"+verificationID).Expect(t, http.StatusOK)
	expect.Equal[any](t, "the delivery", reply.JSON(t)["delivery"], want)
}

func expectWritesOnlyTo(t *testing.T, s *harness.Replica, from int, emails ...string) {
	t.Helper()
	for _, request := range s.Resend.Requests()[from:] {
		if request.Method != http.MethodGet && !slices.ContainsFunc(emails, func(email string) bool { return strings.Contains(request.Path, contactOf(t, s, email).ID) }) {
			t.Errorf("%s %s is for none of %q", request.Method, request.Path, emails)
		}
	}
}
