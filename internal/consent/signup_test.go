package consent

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

func TestAMailAsksOnlyAboutListsThatAreDue(t *testing.T) {
	const cooldown = time.Minute
	for name, c := range map[string]struct {
		asked           []string
		later, cooldown time.Duration
		due             []string
		skip            Skip
	}{
		"a new list":                    {[]string{"new"}, 0, cooldown, []string{"new"}, ""},
		"a confirmed list":              {[]string{"confirmed"}, time.Hour, cooldown, nil, SkipConfirmed},
		"a list that was left":          {[]string{"left"}, 0, cooldown, []string{"left"}, ""},
		"just before the cooldown ends": {[]string{"mailed"}, cooldown - instant, cooldown, nil, SkipCooldown},
		"as it ends":                    {[]string{"mailed"}, cooldown, cooldown, []string{"mailed"}, ""},
		"just after it ends":            {[]string{"mailed"}, cooldown + instant, cooldown, []string{"mailed"}, ""},
		"no cooldown, clock set back":   {[]string{"mailed"}, -time.Second, 0, []string{"mailed"}, ""},
		"several, of which one is due":  {[]string{"confirmed", "mailed", "new"}, 0, cooldown, []string{"mailed", "new"}, ""},
		"several, of which none is":     {[]string{"mailed", "confirmed"}, 0, cooldown, nil, SkipCooldown},
	} {
		r := newReader()
		r.press(r.signUp("confirmed"))
		r.signUp("mailed")
		r.leave("left")
		due, skip := r.Due(wordings(c.asked...), c.cooldown, r.now.Add(c.later))
		expect(t, name, due, wordings(c.due...))
		expect(t, name, skip, c.skip)
	}
}

func TestASuppressedAddressIsDueNothing(t *testing.T) {
	r := newReader()
	r.Suppressed = "bounce"
	due, skip := r.Due(wordings("a"), 0, r.now)
	expect(t, "the lists", due, nil)
	expect(t, "the reason", skip, SkipSuppressed)
}

func TestASignupReplacesThoseThatShareAListWithIt(t *testing.T) {
	r := newReader()
	sharing, apart := r.signUp("a", "b"), r.signUp("c")
	latest := r.signUp("b", "d")
	expect(t, "reasons", []attempt.Reason{sharing.Reason, apart.Reason, latest.Reason}, []attempt.Reason{attempt.Replaced, "", ""})
	expect(t, "which are open", []bool{r.IsOpen(sharing), r.IsOpen(apart), r.IsOpen(latest)}, []bool{false, true, true})
}

func TestARepeatedSignupLeavesOutWhatWasAnsweredSince(t *testing.T) {
	r := newReader()
	r.leave("left before")
	r.wait(instant)
	signup := r.signUp("left before", "left since", "confirmed since", "unanswered")
	r.leave("left since")
	r.press(r.signUp("confirmed since"))
	expect(t, "the lists", r.Unanswered(signup), wordings("left before", "unanswered"))
}

func TestALinkIsGoodForWhatHappenedSince(t *testing.T) {
	type signup = *attempt.Attempt
	waiting := func(d time.Duration) func(*reader, signup) { return func(r *reader, _ signup) { r.wait(d) } }
	for name, c := range map[string]struct {
		since func(*reader, signup)
		want  LinkStatus
	}{
		"just before its deadline":    {waiting(lifetime - instant), LinkLive},
		"on its deadline":             {waiting(lifetime), LinkRenewable},
		"just before 30 days more":    {waiting(lifetime + 30*24*time.Hour - instant), LinkRenewable},
		"after 30 days more":          {waiting(lifetime + 30*24*time.Hour), LinkRenewable},
		"just after 30 days more":     {waiting(lifetime + 30*24*time.Hour + instant), LinkExpired},
		"replaced":                    {func(r *reader, _ signup) { r.signUp("a") }, LinkRenewable},
		"used":                        {func(r *reader, s signup) { r.press(s); r.wait(1000 * time.Hour) }, LinkConfirmed},
		"used, and one list left":     {func(r *reader, s signup) { r.press(s); r.leave("a") }, LinkConfirmed},
		"used, and all lists left":    {func(r *reader, s signup) { r.press(s); r.leave(everything) }, LinkWithdrawn},
		"one list confirmed apart":    {func(r *reader, _ signup) { r.press(r.signUp("a")) }, LinkRenewable},
		"all lists confirmed apart":   {func(r *reader, _ signup) { r.press(r.signUp("a", "b")) }, LinkSuperseded},
		"another list left":           {func(r *reader, _ signup) { r.leave("c") }, LinkLive},
		"cancelled":                   {func(r *reader, _ signup) { r.leave("a") }, LinkWithdrawn},
		"cancelled, then rejoined":    {func(r *reader, _ signup) { r.leave("a"); r.press(r.signUp("a")) }, LinkWithdrawn},
		"left after it ran out":       {func(r *reader, _ signup) { r.wait(lifetime); r.leave("a") }, LinkWithdrawn},
		"left after it was replaced":  {func(r *reader, _ signup) { r.signUp("a"); r.leave("a") }, LinkWithdrawn},
		"left, and a stranger signed": {func(r *reader, _ signup) { r.wait(lifetime); r.leave("a"); r.signUp("a") }, LinkWithdrawn},
	} {
		r := newReader()
		link := r.signUp("a", "b")
		c.since(r, link)
		expect(t, name, r.LinkStatusOf(link, r.now), c.want)
	}
}

// Commands that share a transaction share its time, so the order cannot be read from the clock.
func TestASignupAtTheSameMomentAsAnEarlierOptOutIsRenewable(t *testing.T) {
	r := newReader()
	r.leave("a")
	signup := r.signUp("a")
	r.wait(lifetime)
	expect(t, "its status", r.LinkStatusOf(signup, r.now), LinkRenewable)
}
