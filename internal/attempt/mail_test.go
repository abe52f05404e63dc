package attempt

import (
	"testing"
	"time"
)

func TestNobodyIsSentADeadLink(t *testing.T) {
	const half, day = lifetime / 2, 24 * time.Hour
	askedADayAgo := queued(Newsletter)
	askedADayAgo.RequestedAt = issuedAt.Add(-day)

	for name, c := range map[string]struct {
		attempt        *Attempt
		outcomeUnknown bool
		waited         time.Duration
		want           Step
	}{
		"a signup just before half its life":               {queued(Newsletter), false, half - instant, Send},
		"a signup at half its life":                        {queued(Newsletter), false, half, Send},
		"a signup just after half its life":                {queued(Newsletter), false, half + instant, Reissue},
		"a signup that ran out":                            {queued(Newsletter), false, lifetime, Reissue},
		"a signup just before a day":                       {queued(Newsletter), false, day - instant, Reissue},
		"a signup after a day":                             {queued(Newsletter), false, day, Drop},
		"a signup just after a day":                        {queued(Newsletter), false, day + instant, Drop},
		"a signup that was issued anew for a day":          {askedADayAgo, false, half + instant, Send},
		"a signup of unknown outcome, after half its life": {queued(Newsletter), true, half + instant, Send},
		"a signup of unknown outcome that ran out":         {queued(Newsletter), true, lifetime, Reissue},
		"a replaced signup":                                {expired(queued(Newsletter), Replaced), false, half + instant, Drop},
		"a cancelled signup":                               {expired(queued(Newsletter), Cancelled), false, half + instant, Drop},
		"a consumed signup":                                {consumed(queued(Newsletter)), false, half + instant, Drop},
		"a verification just before its deadline":          {queued(Verification), false, lifetime - instant, Send},
		"a verification on its deadline":                   {queued(Verification), false, lifetime, Drop},
		"a verification that was replaced at once":         {expired(queued(Verification), Replaced), false, time.Minute, Drop},
	} {
		expect(t, name, c.attempt.NextStep(c.outcomeUnknown, issuedAt.Add(c.waited)), c.want)
	}
}

func TestDeliverySaysWhatIsKnownOfTheMail(t *testing.T) {
	const problem = "it went wrong"
	for name, c := range map[string]struct {
		mark func(*Attempt)
		want Mail
		ends ending
	}{
		"sent":                        {func(a *Attempt) { a.MarkSent("id", soon) }, Mail{Delivery: Sent, ProviderID: "id", HandedOverAt: soon}, stillPending},
		"waiting":                     {func(a *Attempt) { a.MarkWaiting(problem, false, false, soon) }, Mail{Delivery: Queued, Problem: problem}, stillPending},
		"paused":                      {func(a *Attempt) { a.MarkWaiting(problem, true, false, soon) }, Mail{Delivery: Paused, Problem: problem}, stillPending},
		"waiting of unknown outcome":  {func(a *Attempt) { a.MarkWaiting(problem, false, true, soon) }, Mail{Delivery: Queued, Problem: problem, HandedOverAt: soon}, stillPending},
		"given up":                    {func(a *Attempt) { a.MarkGivenUp(problem, false, soon) }, Mail{Delivery: Failed, Problem: problem}, stillPending},
		"given up of unknown outcome": {func(a *Attempt) { a.MarkGivenUp(problem, true, soon) }, Mail{Delivery: Unknown, Problem: problem, HandedOverAt: soon}, stillPending},
		"refused":                     {func(a *Attempt) { a.MarkRefused(problem, false, soon) }, Mail{Delivery: Failed, Problem: problem}, ending{Expired, Undeliverable, soon}},
		"refused of unknown outcome":  {func(a *Attempt) { a.MarkRefused(problem, true, soon) }, Mail{Delivery: Unknown, Problem: problem, HandedOverAt: soon}, stillPending},
		"given up, but read": {
			func(a *Attempt) { consumed(a).MarkGivenUp(problem, true, soon) },
			Mail{Delivery: Sent, HandedOverAt: soon}, ending{Consumed, "", soon},
		},
		"sent after a try of unknown outcome": {
			func(a *Attempt) {
				a.MarkWaiting(problem, false, true, issuedAt)
				a.MarkSent("id", soon)
			},
			Mail{Delivery: Sent, ProviderID: "id", HandedOverAt: issuedAt}, stillPending,
		},
	} {
		a := queued(Newsletter)
		c.mark(a)
		expect(t, name, a.Mail, c.want)
		expect(t, name, endingOf(a), c.ends)
	}
}
