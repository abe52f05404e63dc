package resendtest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const ada = "ada@reader.test"

// teamOf has the topic "t", the segment "s" and a clock that stands still.
func teamOf(options resendtest.Options) *resendtest.Fake {
	options.RateLimit, options.Now = 1_000_000, noon
	fake := resendtest.New(options)
	fake.CreateTopic(resendtest.Topic{ID: "t"})
	fake.CreateSegment("s")
	return fake
}

func wantReached(t *testing.T, fake *resendtest.Fake, topic, segment string, want bool) {
	t.Helper()
	if got := fake.WouldSend(ada, topic, segment); got != want {
		t.Errorf("WouldSend(%q, %q) = %t", topic, segment, got)
	}
}

func TestContactRoutesAnswerAsResendDoes(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{})
	fake.Advance(540770 * time.Microsecond)
	for _, test := range []struct {
		method, path, body string
		status             int
		phrase             string
	}{
		{"POST", "/contacts", `{"email":"ada@reader.test","segments":["s"]}`, 400, "validation_error"},
		{"POST", "/contacts", `{"email":"ada"}`, 422, "`email`"},
		{"POST", "/contacts", `{"email":"ada@reader.test","properties":{"a":1}}`, 422, "properties"},
		{"GET", "/contacts/" + ada, "", 404, "Contact not found"},
		{"POST", "/contacts", `{"email":"ada@reader.test","segments":[{"id":"s"}]}`, 201, `"id"`},
		{"GET", "/contacts/" + ada, "", 200, `"created_at":"2027-01-10 12:00:00.54077+00","email":"ada@reader.test","first_name":null`},
		{"GET", "/contacts/" + ada + "/segments", "", 200, `"id":"s"`},
		{"PATCH", "/contacts/" + ada + "/topics", `{"topics":[{"id":"t","subscription":"opt_in"}]}`, 400, "validation_error"},
		{"PATCH", "/contacts/" + ada + "/topics", `[{"id":"t","subscription":"yes"}]`, 422, "`subscription`"},
		{"GET", "/contacts?limit=101", "", 422, "`limit`"},
		{"GET", "/contacts?after=a&before=b", "", 422, "Only one"},
	} {
		wantReply(t, ask(fake, test.method, test.path, test.body), test.status, test.phrase)
	}
}

func TestSwitchesChangeTheAnswer(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		unknowns     resendtest.Unknowns
		method, path string
		off, on      int
	}{
		{resendtest.Unknowns{RefuseSecondAdd: true}, "POST", "/contacts/ada@reader.test/segments/s", 201, 409},
		{resendtest.Unknowns{RefuseNonMemberRemoval: true}, "DELETE", "/contacts/bob@reader.test/segments/s", 200, 404},
		{resendtest.Unknowns{DeleteMissingSucceeds: true}, "DELETE", "/contacts/eve@reader.test", 404, 200},
	} {
		for unknowns, status := range map[resendtest.Unknowns]int{{}: test.off, test.unknowns: test.on} {
			fake := teamOf(resendtest.Options{Unknowns: unknowns})
			fake.CreateContacts(resendtest.Contact{Segments: []string{"s"}}, ada, "bob@reader.test")
			fake.SetMember("bob@reader.test", "s", false)
			wantReply(t, ask(fake, test.method, test.path, ""), status, "")
		}
	}
	for _, ignored := range []bool{false, true} {
		fake := teamOf(resendtest.Options{Unknowns: resendtest.Unknowns{IgnoreInlineTopics: ignored}})
		post(fake, "/contacts", `{"email":"ada@reader.test","topics":[{"id":"t","subscription":"opt_in"}]}`)
		wantReached(t, fake, "t", "", !ignored)
	}
}

func TestWhatStopsABroadcast(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{})
	wantReached(t, fake, "", "", false)
	fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{"t": true}, Segments: []string{"s"}}, ada)
	wantReached(t, fake, fake.CreateTopic(resendtest.Topic{OptInByDefault: true}), "s", true)
	fake.LeaveTopic(ada, "t")
	wantReached(t, fake, "t", "s", false)
	wantReached(t, fake, "", "s", true)
	fake.Unsubscribe(ada)
	fake.JoinTopic(ada, "t")
	wantReached(t, fake, "t", "s", false)
	fake.Resubscribe(ada)
	fake.Bounce(ada, false)
	wantReached(t, fake, "t", "s", true)
	fake.Bounce(ada, true)
	wantReached(t, fake, "t", "s", false)
	fake.Unsuppress(ada)
	post(fake, "/emails", edited(`"topic_id":"t"`))
	wantMails(t, fake, 1)
	fake.DeleteSegment("s")
	wantReached(t, fake, "t", "s", false)
	fake.DeleteTopic("t")
	wantReached(t, fake, "t", "", false)
}

func TestReadsLagByExactlyTheirSetting(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{ContactLag: time.Second})
	post(fake, "/contacts", `{"email":"ada@reader.test"}`)
	fake.JoinTopic(ada, "t")
	wantReply(t, ask(fake, "GET", "/contacts/"+ada, ""), 404, "")
	fake.Advance(time.Second)
	fake.Unsubscribe(ada)
	for _, want := range []struct{ flag, topic string }{{"false", "opt_out"}, {"false", "opt_out"}, {"true", "opt_in"}} {
		wantReply(t, ask(fake, "GET", "/contacts/"+ada, ""), 200, `"unsubscribed":`+want.flag)
		wantReply(t, ask(fake, "GET", "/contacts/"+ada+"/topics", ""), 200, want.topic)
		fake.Advance(time.Second / 2)
	}
}

func TestALateWriteIsDatedWhenItLands(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{EventLag: time.Second})
	fake.SetEndpoint(resendtest.Endpoint{Hold: true})
	fake.CreateContacts(resendtest.Contact{}, ada)
	fake.Script(resendtest.ServerError().LandsAfter(time.Hour).On("PATCH", ""), resendtest.Locked().On("", "/topics"))
	wantReply(t, ask(fake, "GET", "/contacts/"+ada, ""), 200, "")
	wantReply(t, ask(fake, "PATCH", "/contacts/"+ada, `{"unsubscribed":true}`), 500, "")
	wantReached(t, fake, "", "", true)

	fake.Advance(2 * time.Hour)
	wantReached(t, fake, "", "", false)
	if held := fake.TakeWebhooks(); len(held) != 1 || held[0].At.Sub(noon()) != time.Hour+time.Second {
		t.Errorf("webhooks: %+v", held)
	}
	if unmet := fake.ClearScript(); unmet != 1 {
		t.Errorf("%d faults were not met, want 1", unmet)
	}
}

func BenchmarkPagingAMillionContacts(b *testing.B) {
	addresses := make([]string, 1_000_000)
	for i := range addresses {
		addresses[i] = fmt.Sprintf("reader%d@reader.test", i)
	}
	fake := teamOf(resendtest.Options{})
	fake.CreateContacts(resendtest.Contact{Segments: []string{"s"}}, addresses...)
	for b.Loop() {
		seen := 0
		for after := ""; seen < len(addresses); {
			var page struct{ Data []struct{ ID string } }
			if err := json.Unmarshal(ask(fake, "GET", "/segments/s/contacts?limit=100"+after, "").Body.Bytes(), &page); err != nil || len(page.Data) != 100 {
				b.Fatalf("a page of %d after %d contacts: %v", len(page.Data), seen, err)
			}
			seen, after = seen+100, "&after="+page.Data[99].ID
		}
	}
}

func TestANullClearsANameAndASegmentCanBeNamedInTheQuery(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{})
	fake.CreateContacts(resendtest.Contact{FirstName: "Ada"}, ada)
	for _, step := range [][2]string{{`{"last_name":"L"}`, "Ada"}, {`{"first_name":null}`, ""}} {
		ask(fake, "PATCH", "/contacts/"+ada, step[0])
		if got, _ := fake.Contact(ada); got.FirstName != step[1] {
			t.Errorf("after %s the name is %q", step[0], got.FirstName)
		}
	}
	if listed := ask(fake, "GET", "/contacts?segment_id=s", "").Body.String(); !strings.Contains(listed, `"data":[]`) {
		t.Errorf("an empty segment lists %s", listed)
	}
}

func TestMailEventsHaveTheFieldsThatResendRequires(t *testing.T) {
	t.Parallel()
	fake := teamOf(resendtest.Options{})
	fake.SetEndpoint(resendtest.Endpoint{Hold: true, Events: []string{"email.bounced", "email.suppressed"}})
	fake.Bounce(ada, true)
	post(fake, "/emails", toAda)
	held := fake.TakeWebhooks()
	if len(held) != 2 || !strings.Contains(string(held[1].Body), `"reason":"previous_bounce"`) {
		t.Fatalf("got %s", held)
	}
	for _, webhook := range held {
		if body := string(webhook.Body); !strings.Contains(body, `"diagnosticCode":[`) || !strings.Contains(body, `"message_id":"`) {
			t.Errorf("got %s", body)
		}
	}
}
