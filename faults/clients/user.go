package clients

import (
	"fmt"
	"strings"
	"time"

	"github.com/assent-mail/assent/faults/history"
)

const verifications = "/v1/email-verifications"

type verification struct {
	ID, Status string
	MessageID  string `json:"message_id"`
}

func verificationIn(answer reply) (v verification) {
	answer.into(&v)
	return v
}

// beUser is an application that has one of its users verified a few times.
func (p *person) beUser() {
	for round := range 1 + p.dice.IntN(3) {
		key := fmt.Sprint("create-", round)
		asked := p.verify(key)
		if p.chance(10) && p.pause() { // a fresh key takes the place of the first
			key += "-again"
			asked = p.verify(key)
		}
		for mail := p.nextMail(history.VerificationLife); mail != nil && p.pause(); mail = p.nextMail(2 * time.Second) {
			if p.consume(mail, asked); mail.MessageID == asked.MessageID {
				break
			}
		}
		if p.chance(50) {
			p.verify(key)
		}
		p.do(history.Op{Kind: history.ReadAttempt}, get(verifications+"/"+asked.ID), func(answer reply) string {
			return asked.ID + " " + verificationIn(answer).Status
		})
		if !p.pause() {
			return
		}
	}
}

func (p *person) userID() string {
	user, _, _ := strings.Cut(strings.TrimPrefix(p.Address, "person"), "@")
	return "user-" + user
}

func (p *person) verify(key string) verification {
	asked := post(verifications, object{"user_id": p.userID(), "email": p.Address})
	asked.impatient = p.chance(25) && !p.IsMixed() // it could take effect after an erasure
	return verificationIn(p.maybeTwice(func(bool) reply {
		return p.do(history.Op{Kind: history.Verify, Key: key}, asked, func(answer reply) string { return verificationIn(answer).ID })
	}))
}

// consume has two keys compete now and then, and afterwards repeats the first or tries a third.
func (p *person) consume(mail *history.Mail, latest verification) {
	asked := post(verifications+"/consume", object{"token": mail.Token})
	if p.chance(30) && mail.MessageID == latest.MessageID {
		asked = post(verifications+"/"+latest.ID+"/consume", object{"code": mail.Code})
	}
	with := func(key string) reply { return p.do(history.Op{Kind: history.Consume, Key: key, Mail: mail}, asked) }
	p.maybeTwice(func(second bool) reply { return with(map[bool]string{false: "first", true: "second"}[second]) })
	if p.chance(60) {
		with([]string{"first", "third"}[p.dice.IntN(2)])
	}
}
