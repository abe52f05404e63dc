// Package check judges a run: it compares what the clients were told with the
// mail that arrived, the database and Resend. It imports nothing of the product,
// so that a mistake in the rules cannot excuse itself.
package check

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

// Rule is what a violation breaks.
type Rule string

// The rules.
const (
	Kept     Rule = "what was acknowledged is kept"
	Mailed   Rule = "every request has its mail or a reason"
	Prompt   Rule = "mail goes soon after recovery"
	Single   Rule = "no mail is doubled, but by SMTP and unchanged"
	Once     Rule = "keys, tokens and confirmations count once"
	Consent  Rule = "nobody is mailable without consent or after an opt-out"
	Feed     Rule = "the feed has every event"
	Secrets  Rule = "no secret or address is in a log"
	Answers  Rule = "every answer is a documented one"
	Running  Rule = "the server runs, drains and verifies its ledger"
	Erased   Rule = "an erasure leaves nothing, and a report lacks nothing"
	Imports  Rule = "an import subscribes nobody who left or whom it did not understand"
	Unasked  Rule = "a welcome, an invitation or a reminder goes once, and only if due"
	ReadOnly Rule = "a key that only reads can change nothing"
	BySQL    Rule = "a request by SQL counts if and only if it commits"
	Promised Rule = "a page promises a mail only where one is due"
	Flood    Rule = "a flood delays nobody else, and its held mail is not sent"
)

// Evidence is a run that has ended.
type Evidence struct {
	*history.History
	DB *sql.DB
	// SMTP says that it carried the mail.
	SMTP bool
	// Postgres says that DB is that, and Mixed that some people mixed all features.
	Postgres, Mixed bool
	// WrongTimes says that the database's clock has jumped, so that no time in it can be compared with another.
	WrongTimes bool
	// Logs are files, and Secrets the keys that must not be in them.
	Logs, Secrets []string
	// Promise is how long mail may wait while there is no fault.
	Promise time.Duration
}

// Violation has the person's history, if it is about one.
type Violation struct {
	Rule          Rule
	What, History string
}

// Verdict is what the checker found.
type Verdict struct {
	// Broken counts the violations, and Examples has the first few of each kind.
	Broken   map[Rule]int
	Examples []Violation
	// Counts are of what was judged, and of the exemptions.
	Counts map[string]int
	// LongestWait is the longest that a mail waited while there was no fault.
	LongestWait time.Duration
}

const examplesPerCheck = 2

type judge struct {
	Evidence
	*records
	*Verdict
	calms []span
	// erasedMail is when each mail arrived whose person was erased later.
	erasedMail []time.Time
	// shown counts the examples by their format, and lastShown is whom the latest is about.
	shown     map[string]int
	lastShown *person
}

// Judge fails only if the evidence cannot be read.
func Judge(ctx context.Context, evidence Evidence) (*Verdict, error) {
	records, err := read(ctx, evidence.DB)
	if err == nil && evidence.Mixed {
		records.stored, err = readNames(ctx, evidence.DB, evidence.Postgres)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	j := &judge{
		Evidence: evidence, records: records, Verdict: &Verdict{Broken: map[Rule]int{}, Counts: map[string]int{}},
		calms: calmsOf(evidence.History), erasedMail: erasedMailOf(evidence.History), shown: map[string]int{},
	}
	for _, incident := range j.Incidents {
		j.fail(Running, nil, "%s", incident)
	}
	for _, job := range j.dead {
		j.fail(Running, nil, "a job is dead: %s", job)
	}
	for _, address := range slices.Sorted(maps.Keys(j.People)) {
		p := &person{judge: j, Person: j.People[address], attempts: records.attempts[address], ledger: j.ledgers[address], skips: records.skips[address]}
		if p.IsMixed() {
			p.judgeMixed()
			continue
		}
		if p.IsVictim() {
			p.judgeVictim()
			continue
		}
		p.judgeHolds()
		p.judgeRequests()
		p.judgeMail()
		p.judgeAnswers()
		p.judgeLedger()
		p.judgeResend()
	}
	j.judgeFlood()
	j.judgeFeed()
	j.judgeWordings()
	return j.Verdict, j.judgeLogs()
}

func (j *judge) fail(rule Rule, about *person, format string, args ...any) {
	j.Broken[rule]++
	if j.shown[format] >= examplesPerCheck || about != nil && about == j.lastShown && rule == j.Examples[len(j.Examples)-1].Rule {
		return
	}
	j.shown[format]++
	j.lastShown = about
	violation := Violation{Rule: rule, What: fmt.Sprintf(format, args...)}
	if about != nil {
		violation.History = about.story()
	}
	j.Examples = append(j.Examples, violation)
}

func (j *judge) count(what string) { j.Counts[what]++ }

// person is all that is known of one address.
type person struct {
	*judge
	*history.Person
	attempts []*attempt
	ledger   ledger
	skips    []skip
}

func (p *person) fail(rule Rule, format string, args ...any) { p.judge.fail(rule, p, format, args...) }

func (p *person) ops(kinds ...history.Kind) (ops []*history.Op) {
	for _, op := range p.Ops {
		if slices.Contains(kinds, op.Kind) {
			ops = append(ops, op)
		}
	}
	return ops
}

func (p *person) attemptOf(mail *history.Mail) *attempt {
	return find(p.attempts, func(a *attempt) bool { return a.messageID.String() == mail.MessageID })
}

// find returns the zero value if there is none.
func find[T any](all []T, wanted func(T) bool) (first T) {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return all[i]
	}
	return first
}
