package view

import (
	"net/url"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

// State is a sample of one way that a page can look. Nothing in it is real.
type State struct {
	// Name is fit for a URL, and the same in every language.
	Name string
	Page Page
}

const sampleID, sampleEmail = "00000000-0000-7000-8000-000000000000", "reader@example.org"

var (
	sampleTime  = time.Date(2026, time.March, 5, 14, 2, 0, 0, time.UTC)
	sampleLists = []List{
		{Key: "sample-notes", Name: "Release Notes", ConsentText: "Tell me when a new version is out.",
			Wording: "sample-1", PolicyURL: "https://example.org/privacy"},
		{Key: "sample-events", Name: "Events", ConsentText: "Send me invitations to talks.",
			Wording: "sample-2", AsksFirstName: true},
	}
)

// SampleList stands in where there is no list.
func SampleList() List { return sampleLists[0] }

// States returns those of the readers' pages. They are about the given lists, and samples where there are fewer than two.
func States(language *locale.Language, lists []List) []State {
	several := slices.Concat(lists, sampleLists)[:max(2, len(lists))]
	return slices.Concat(signupStates(language, several), confirmStates(several), invalidStates(),
		preferenceStates(several), extraStates(several[:1]), moveStates(several), personalDataStates(), []State{
			{"trouble", Trouble{Title: language.MustText("page.one_moment"), Message: language.MustText("error.rate_limited")}},
			{"trouble-with-detail", Trouble{
				language.MustText("page.trouble.failed"), language.MustText("error.bad_request"),
				"The body must be a JSON object or a form.",
			}},
		})
}

func signupStates(language *locale.Language, several []List) []State {
	one, keys := several[:1], []string{several[0].Key}
	webmail, wait := &Webmail{"Gmail", "https://mail.google.com/"}, Countdown{45, language.Wait(45 * time.Second)}
	mistake := func(field, message string) *FieldProblem {
		return &FieldProblem{field, language.MustText(message, "Field", field)}
	}
	return []State{
		{"signup", Signup{Lists: one}},
		{"signup-several", Signup{Lists: several}},
		{"signup-bad-email", Signup{
			Lists: one, Email: "reader", Source: "sample", Problem: mistake("email", "error.email_shape"),
		}},
		{"signup-bad-first-name", Signup{
			Lists: one, Email: sampleEmail, FirstName: "Ada", Problem: mistake("first_name", "error.first_name"),
		}},
		{"signup-no-consent", Signup{Lists: one, Email: sampleEmail, Problem: mistake("consent", "error.consent")}},
		{"signup-no-list", Signup{Lists: several, Email: sampleEmail, Problem: mistake("list", "error.no_list")}},
		{"signup-unknown-wording", Signup{
			Lists: one, Email: sampleEmail, Problem: mistake("form_version", "error.unknown_wording"),
		}},
		{"challenge", Challenge{
			Path: SubscribePath, Fields: url.Values{"email": {sampleEmail}, "lists": {several[0].Key, several[1].Key}},
		}},
		{"line", Line{Ticket: "sample"}},
		{"line-too-early", Line{Ticket: "sample", Asked: true}},
		{"line-ended", Line{}},
		{"check-inbox", CheckInbox{Lists: keys, Email: "reader@gmail.com", Webmail: webmail, Wait: wait, PerDay: 5}},
		{"check-inbox-after-resend", CheckInbox{Lists: keys, Email: sampleEmail, Resend: ResendAsked, Wait: wait}},
		{"check-inbox-too-soon", CheckInbox{Lists: keys, Email: sampleEmail, Resend: ResendTooSoon, Wait: wait}},
		{"check-inbox-without-cookie", CheckInbox{Lists: keys}},
		{"check-inbox-without-list", CheckInbox{}},
		{"check-inbox-in-a-surge", CheckInbox{Lists: keys, Email: sampleEmail, Delay: Surge}},
		{"check-inbox-unsolved", CheckInbox{Lists: keys, Email: sampleEmail, Delay: Unsolved}},
		{"not-sent-cooldown", NotSent{Cooldown, sampleEmail, wait, "/u/sample"}},
		{"not-sent-daily-cap", NotSent{DailyCap, sampleEmail, Countdown{3 * 3600, language.Wait(3 * time.Hour)}, "/u/sample"}},
		{"not-sent-unreachable", NotSent{Why: Unreachable, Email: sampleEmail}},
	}
}

func confirmStates(several []List) []State {
	one := several[:1]
	confirm := func(flow Flow, lists []List, needsCode, failed bool) Confirm {
		return Confirm{Flow: flow, AttemptID: sampleID, Email: sampleEmail, Lists: lists, NeedsCode: needsCode, Failed: failed}
	}
	return []State{
		{"confirm", confirm(Newsletter, one, false, false)},
		{"confirm-several", confirm(Newsletter, several, false, false)},
		{"confirmed", Confirmed{Flow: Newsletter, Lists: one}},
		{"confirmed-with-one-waiting", Confirmed{Flow: Newsletter, Lists: one, Waiting: several[1:2]}},
		{"confirmed-without-list", Confirmed{Flow: Newsletter}},
		{"verify", confirm(Verify, nil, false, false)},
		{"verify-and-subscribe", confirm(Verify, one, false, false)},
		{"verify-and-subscribe-several", confirm(Verify, several, false, false)},
		{"verify-with-code", confirm(Verify, nil, true, false)},
		{"verify-wrong-code", confirm(Verify, one, true, true)},
		{"verified", Confirmed{Flow: Verify}},
		{"verified-and-subscribed", Confirmed{Flow: Verify, Lists: one}},
		{"code", Code{Flow: Newsletter}},
		{"code-wrong", Code{Flow: Verify, Failed: true}},
		{"code-wrong-with-resend", Code{Flow: Newsletter, Failed: true, Email: sampleEmail, ResendLists: []string{one[0].Key}}},
		{"code-after-ten-minutes", Code{Flow: Newsletter, TimedOut: true}},
	}
}

func invalidStates() (states []State) {
	for _, why := range []Why{Damaged, Expired, Replaced, Left, Needless} {
		states = append(states, State{"link-" + string(why), Invalid{Flow: Newsletter, Why: why}})
	}
	for _, why := range []Why{Expired, Replaced} {
		states = append(states, State{
			"link-" + string(why) + "-renewable", Invalid{Newsletter, why, sampleID, sampleEmail, sampleTime, ""},
		})
	}
	for _, why := range []Why{Damaged, Expired, Replaced, Cancelled, Spent, Needless} {
		states = append(states, State{
			"verify-link-" + string(why), Invalid{Flow: Verify, Why: why, ReturnURL: "https://example.org/account"},
		})
	}
	return states
}

func preferenceStates(several []List) []State {
	own, one, others := several[0], several[:1], several[1:]
	state := func(name string, page Preferences) State {
		page.Path, page.Email = "/u/sample", "r•••@example.org"
		return State{name, page}
	}
	return []State{
		state("unsubscribe", Preferences{Own: own, Subscribed: several}),
		state("decline-an-invitation", Preferences{Own: own, Open: several, Unconfirmed: true, Invited: true}),
		state("decline-an-old-invitation", Preferences{Own: own, Unconfirmed: true, Invited: true, Forgotten: true}),
		state("unsubscribe-from-all", Preferences{Subscribed: one, Open: others}),
		state("unsubscribed", Preferences{Own: own, Subscribed: others, Open: one, Done: Leave, DoneList: own}),
		state("unsubscribed-from-all", Preferences{Own: own, Open: several, LeftAll: true, Done: LeaveAll}),
		state("not-subscribed", Preferences{Own: own, Open: several}),
		state("asked-to-join", Preferences{Own: own, Open: several, Done: Join, DoneList: own}),
		state("already-subscribed", Preferences{Own: own, Subscribed: one, Done: Join, DoneList: own}),
		{"erased", Preferences{Path: "/u/sample"}},
	}
}

// operatorStates are checked like the others, and not previewed.
func operatorStates() []State {
	mail := Mail{ID: sampleID, To: sampleEmail, Link: "https://example.org/confirm", Code: "042917", Date: sampleTime}
	return []State{
		{"inbox-empty", Inbox{}},
		{"inbox", Inbox{[]Mail{mail}, &mail}},
		{"previews", Previews{[]string{locale.English}, []PreviewGroup{{"Pages", "/inbox/previews/page", []string{"signup"}}}}},
	}
}
