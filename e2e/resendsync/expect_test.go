package resendsync_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

func (s *site) decode(text string, into any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		s.t.Fatalf("%v in %q", err, text)
	}
}

func (s *site) expectNone(what string, got []string) {
	s.t.Helper()
	if len(got) > 0 {
		s.t.Errorf("%s: got %q, want none", what, got)
	}
}

// subscriber is what the look-up answers.
type subscriber struct {
	ID, Suppressed string
	Unsubscribed   bool
	Subscriptions  []struct{ List, Status string }
	Sync           struct{ Status, Problem string }
}

func (s *site) subscriber(email string) (found subscriber) {
	s.t.Helper()
	s.decode(s.LookUp(s.t, email).Expect(s.t, http.StatusOK).Body, &found)
	return found
}

// expectConsent names all the lists that are confirmed in Assent.
func (s *site) expectConsent(email string, lists ...list) {
	s.t.Helper()
	held := s.subscriber(email).Subscriptions
	for _, l := range []list{weekly, offers} {
		confirmed := slices.Contains(held, struct{ List, Status string }{l.key, "confirmed"})
		expect.Equal(s.t, email+" is confirmed for "+l.key, confirmed, slices.Contains(lists, l))
	}
}

// expectBroadcasts names all the lists that Resend would send, whether a broadcast names the topic or the segment.
func (s *site) expectBroadcasts(email string, lists ...list) {
	s.t.Helper()
	for _, l := range []list{weekly, offers} {
		expect.Equal(s.t, email+" would get "+l.topic, s.resend.WouldSend(email, l.topic, ""), slices.Contains(lists, l))
		expect.Equal(s.t, email+" would get "+l.segment, s.resend.WouldSend(email, "", l.segment), slices.Contains(lists, l))
	}
}

// expectOnly is for a reader on whom both sides agree.
func (s *site) expectOnly(email string, lists ...list) {
	s.t.Helper()
	s.expectConsent(email, lists...)
	s.expectBroadcasts(email, lists...)
	expect.Equal(s.t, "the sync of "+email, s.subscriber(email).Sync, subscriber{}.Sync)
}

// ledger has lines such as "opt_in weekly" and "opt_out everything by api".
func (s *site) ledger(email string) (lines []string) {
	s.t.Helper()
	var events struct {
		Data []struct{ Action, List, Source string }
	}
	s.decode(s.Read(s.t, "/v1/subscribers/"+s.subscriber(email).ID+"/events").Expect(s.t, http.StatusOK).Body, &events)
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
func (s *site) expectSinceJoining(email string, lines ...string) {
	s.t.Helper()
	expect.Equal(s.t, "the ledger of "+email, strings.Join(s.ledger(email)[2:], ", "), strings.Join(lines, ", "))
}

func (s *site) expectDelivery(verificationID, want string) {
	s.t.Helper()
	reply := s.Read(s.t, "/v1/email-verifications/"+verificationID).Expect(s.t, http.StatusOK)
	expect.Equal[any](s.t, "the delivery", reply.JSON(s.t)["delivery"], want)
}

func (s *site) expectWritesOnlyTo(from int, emails ...string) {
	s.t.Helper()
	for _, request := range s.resend.Requests()[from:] {
		if request.Method != http.MethodGet && !slices.ContainsFunc(emails, func(email string) bool { return strings.Contains(request.Path, s.contact(email).ID) }) {
			s.t.Errorf("%s %s is for none of %q", request.Method, request.Path, emails)
		}
	}
}
