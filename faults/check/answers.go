package check

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/faults/history"
)

// documented are the answers that each kind of operation may end with. One without a gist stands for any.
var documented = map[history.Kind][]string{
	history.SignUp:        {"202"},
	history.Resend:        {"202"},
	history.OpenLink:      {"303 confirm", "303 confirmed", "303 invalid"},
	history.ViewPage:      {"200", "303 confirmed", "303 invalid"},
	history.Press:         {"303 confirmed", "303 invalid"},
	history.EnterCode:     {"303 confirmed", "422 wrong_code"},
	history.LookUp:        {"200"},
	history.MayMail:       {"200 [true]", "200 [false]"},
	history.Leave:         {"200"},
	history.OneClick:      {"200"},
	history.LeaveAtResend: {"200"},
	history.Verify:        {"201"},
	history.Consume:       {"200", "409 already_consumed", "410 expired"},
	history.ReadAttempt:   {"200"},
}

// documentedForMixed are the further answers for people who may be unknown, erased or suppressed.
var documentedForMixed = map[history.Kind][]string{
	history.LookUp:           {"404"},
	history.Verify:           {"422 address_suppressed"},
	history.Consume:          {"404"},
	history.Import:           {"200"},
	history.Suppress:         {"200"},
	history.SuppressAtResend: {"200"},
	history.LiftSuppression:  {"200"},
	history.LeaveAtListmonk:  {"200"},
	history.Learnt:           {"200"},
	history.UseReadKey:       {"200", "403", "404"},
	history.Renew:            {"303 check-inbox", "303 invalid", "303 confirmed"},
	history.MoveAway:         {"200"},
	history.ReadReport:       {"200", "404"},
	history.Erase:            {"200"},
	history.EraseBySQL:       {"200"},
	history.VerifyBySQL:      {"200"},
}

// wrongCodesAllowed end a code. Each try of an old one counts against the new.
const wrongCodesAllowed = 5

func (p *person) judgeAnswer(op *history.Op) {
	p.Counts["tries without a definite answer"] += len(op.Tries) - 1
	status, allowed := fmt.Sprint(op.Last().Status), documented[op.Kind]
	switch {
	case op.Detail == history.Unclear:
		allowed = []string{"422"}
	case p.WrongTimes && op.Answer == "confirm": // The session has ended early, and the page asks again.
		return
	case p.IsMixed():
		allowed = slices.Concat(allowed, documentedForMixed[op.Kind])
	}
	if !slices.Contains(allowed, status) && !slices.Contains(allowed, status+" "+op.Answer) {
		p.fail(Answers, "%s at %s was answered %s %s", op.Kind, p.clock(op.Last().Ended), status, op.Answer)
	}
}

func (p *person) judgeAnswers() {
	for _, op := range p.Ops {
		p.judgeAnswer(op)
	}
	for _, a := range p.attempts {
		p.judgeUses(a)
	}
	for _, op := range p.ops(history.ReadAttempt) {
		id, status, _ := strings.Cut(op.Answer, " ")
		a := find(p.attempts, func(a *attempt) bool { return a.id.String() == id })
		if a == nil || status == "consumed" && a.status != status || a.status == "consumed" && status == "pending" && a.ended.Before(op.Sent()) {
			p.fail(Kept, "attempt %s read as %s at %s", id, status, p.clock(op.Last().Ended))
		}
	}
}

// judgeUses compares what became of an attempt with what those were told who showed its link or code.
func (p *person) judgeUses(a *attempt) {
	winners, used := map[string]bool{}, false
	for _, op := range p.Ops {
		if op.Mail == nil || op.Mail.MessageID != a.messageID.String() {
			continue
		}
		answered := op.Last().Ended
		consumed := a.status == "consumed" && !a.ended.After(answered)
		live := a.expires.After(answered) && (a.ended.IsZero() || a.ended.After(answered))
		won := op.Kind == history.Consume && op.Last().Status == http.StatusOK
		refused := op.Answer == "invalid" || op.Answer == "expired" || op.Answer == "wrong_code" && p.codesTried(op) < wrongCodesAllowed
		used = used || (op.Kind == history.Press || op.Kind == history.EnterCode || op.Kind == history.Consume) && spanOf(op).holds(a.ended.Time)
		switch {
		case (won || op.Answer == "confirmed" || op.Answer == "already_consumed") && !consumed:
			p.fail(Kept, "%s at %s was told of a success, and attempt %s was not consumed", op.Kind, p.clock(answered), a.id)
		case refused && live:
			p.fail(Answers, "%s at %s was refused while attempt %s was live", op.Kind, p.clock(answered), a.id)
		case won:
			winners[op.Key] = true
		}
	}
	switch {
	case a.status != "consumed":
	case !used:
		p.fail(Consent, "attempt %s was consumed, and nobody used its link or code then", a.id)
	case a.verifies && len(winners) != 1:
		p.fail(Once, "%d callers were told that they had consumed attempt %s", len(winners), a.id)
	default:
		p.count("attempts consumed once")
	}
}

func (p *person) codesTried(before *history.Op) (tries int) {
	for _, op := range p.ops(history.EnterCode) {
		if op.Sent().Before(before.Sent()) {
			tries += len(op.Tries)
		}
	}
	return tries
}
