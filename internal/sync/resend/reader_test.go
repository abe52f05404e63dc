package resend_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// reader acts at random, and keeps the history that the model judges by.
type reader struct {
	w *world
	// whim decides what the reader does, and luck what befalls their requests and webhooks.
	whim, luck *rand.Rand
	key, typed string
	likes      []place
	// jinxed readers' opt-ins get no answer, so that some stay unanswered for long.
	jinxed    bool
	deedsLeft int
	actsAt    time.Time
	links     []*link

	history
	// ledger is Assent's, as last read.
	ledger []*consent.Event
	// notFound has the addresses whose latest read was answered 404.
	notFound map[string]bool
	// seenOut is when a read or create last showed a contact to be out of a topic, until an opt-in has relied on it.
	seenOut  map[contactTopic]time.Time
	trace    []string
	failures []string
}

type contactTopic struct{ id, topic string }

// link is a mail that the reader got.
type link struct {
	signup *attempt.Attempt
	at     time.Time
	lists  []string
	// dead is set once it has been used, replaced, or overtaken by an opt-out at Assent.
	dead, used bool
}

// spellingsOf ends with one that nobody types, so that only a listing finds it.
func spellingsOf(key string) []string {
	return []string{key, "R" + key[1:], "rEADER" + key[len("reader"):]}
}

func (w *world) newReader(key string, mayHaveContact bool) *reader {
	whim := rand.New(rand.NewPCG(w.random.Uint64(), 0))
	r := &reader{
		w: w, whim: whim, luck: rand.New(rand.NewPCG(w.random.Uint64(), 0)), notFound: map[string]bool{},
		seenOut: map[contactTopic]time.Time{},
		key:     key, typed: pick(whim, spellingsOf(key)[:2]...), deedsLeft: whim.IntN(12), actsAt: time.Now().Add(upTo(whim, 20*time.Second)),
		likes: pick(whim, []place{news, tips}, []place{news, offers}, []place{cats, dogs}, []place{tips}, []place{offers, cats, dogs}),
	}
	w.owners[key], r.jinxed = r, whim.IntN(10) == 0
	if !mayHaveContact {
		r.actsAt = r.actsAt.Add(5 * time.Second)
		return r
	}
	if whim.IntN(2) == 0 {
		r.haveBeenThere(pick(whim, append(spellingsOf(key), r.typed, r.typed, r.typed)...))
	}
	if second := pick(whim, spellingsOf(key)...); second != r.oldContact && whim.IntN(10) == 0 {
		r.haveBeenThere(second)
	}
	return r
}

func (r *reader) haveBeenThere(address string) {
	old := resendtest.Contact{Unsubscribed: r.whim.IntN(3) == 0, Topics: map[string]bool{foreignTopic: true}, Segments: []string{foreignSegment}}
	if p := pick(r.whim, places...); r.whim.IntN(2) == 0 {
		old.Topics[p.topic], old.Segments = p.topic != "", append(old.Segments, p.segment)
		delete(old.Topics, "")
		r.joins = append(r.joins, join{time.Time{}, p.list, address})
	}
	if p := pick(r.whim, r.likes...); p.topic != "" && !old.Topics[p.topic] && r.whim.IntN(2) == 0 {
		old.Topics[p.topic] = false
		r.optOuts = append(r.optOuts, &optOut{at: time.Now().Add(-time.Hour), where: byTopic, list: p.list, contact: address})
	}
	if old.Unsubscribed {
		r.optOuts = append(r.optOuts, &optOut{at: time.Now().Add(-time.Hour), where: byFlag, contact: address})
	}
	r.oldContact, r.oldContacts = address, r.oldContacts+1
	r.w.fake.CreateContacts(old, address)
	r.w.findContacts(r)
	r.note("Resend has %s as %+v", address, old)
}

func (r *reader) note(format string, args ...any) {
	r.trace = append(r.trace, fmt.Sprintf("%8.3f ", time.Since(r.w.began).Seconds())+fmt.Sprintf(format, args...))
}

func (r *reader) fail(format string, args ...any) {
	r.note("FAILURE: "+format, args...)
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

// act does one thing. Most pauses are short, so that deeds fall among requests and webhooks.
func (r *reader) act() {
	r.deedsLeft--
	r.actsAt = time.Now().Add(upTo(r.whim, pick(r.whim, time.Second, 4*time.Second, 12*time.Second, 45*time.Second)))
	p := pick(r.whim, r.likes...)
	switch roll := r.whim.IntN(100); {
	case roll < 36:
		r.signUp(p)
		r.press(0)
	case roll < 43:
		r.signUp(p)
	case roll < 53:
		r.press(r.whim.IntN(3))
	case roll < 61:
		r.leaveAtAssent(p.list)
	case roll < 68:
		r.leaveAtAssent(everything)
	default:
		if contacts := r.w.findContacts(r); len(contacts) > 0 {
			r.actAtResend(pick(r.whim, contacts...), p)
		}
	}
}

func (r *reader) signUp(wanted place) {
	asked := slices.Compact([]string{wanted.list, pick(r.whim, wanted, pick(r.whim, r.likes...)).list})
	mailed := &link{signup: r.w.signUp(r.typed, asked...), at: time.Now()}
	if mailed.signup == nil {
		return
	}
	for _, wording := range mailed.signup.Lists {
		mailed.lists = append(mailed.lists, wording.List)
		r.killLinks(wording.List)
	}
	r.links = append(r.links, mailed)
	r.note("SIGNS UP for %v", mailed.lists)
}

func (r *reader) killLinks(list string) {
	for _, l := range r.links {
		l.dead = l.dead || list == everything || slices.Contains(l.lists, list)
	}
}

// press uses the latest link, or one that is older by so many mails.
func (r *reader) press(older int) {
	if len(r.links) == 0 {
		return
	}
	l := r.links[max(len(r.links)-1-older, 0)]
	confirms := r.w.press(l.signup) && !l.used
	r.note("PRESSES the link for %v; it confirms: %t", l.lists, confirms)
	switch {
	case confirms && l.dead:
		r.fail("a dead link confirmed")
	case confirms:
		l.used = true
		r.confirmations = append(r.confirmations, confirmation{at: time.Now(), lists: l.lists})
	case !l.dead && !l.used && !r.hasLeftAtResend():
		r.fail("a live link did not confirm")
	}
}

func (r *reader) leaveAtAssent(list string) {
	r.note("LEAVES %q at Assent", list)
	r.w.leave(r.typed, list)
	r.killLinks(list)
	r.optOuts = append(r.optOuts, &optOut{at: time.Now(), where: atAssent, list: list})
}

// actAtResend notes an opt-out only if it changes something there.
func (r *reader) actAtResend(address string, p place) {
	fake := r.w.fake
	left := &optOut{at: time.Now(), contact: address}
	switch roll := r.whim.IntN(100); {
	case roll < 35 && p.topic != "":
		left.where, left.list = byTopic, p.list
		if !fake.LeaveTopic(address, p.topic) {
			return
		}
	case roll < 55:
		left.where = byFlag
		if !fake.Unsubscribe(address) {
			return
		}
	case roll < 65:
		left.where, left.ofDuplicate = byDeletion, len(r.w.findContacts(r)) > 1
		if fake.DeleteContact(address); address == r.oldContact {
			r.oldContact = ""
		}
	case roll < 82 && p.topic != "":
		r.note("JOINS %s at Resend as %s", p.list, address)
		r.joins = append(r.joins, join{time.Now(), p.list, address})
		fake.JoinTopic(address, p.topic)
		return
	default:
		r.note("RESUBSCRIBES at Resend as %s", address)
		r.joins = append(r.joins, join{time.Now(), everything, address})
		fake.Resubscribe(address)
		return
	}
	r.note("LEAVES %q %s as %s", left.list, left.where, address)
	r.optOuts = append(r.optOuts, left)
}

// optOutBehind returns the opt-out that a webhook reports, or nil.
func (r *reader) optOutBehind(webhook resendtest.Webhook) *optOut {
	for _, o := range r.optOuts {
		kind, says := resend.ContactDeleted, ""
		switch o.where {
		case byTopic:
			kind, says = resend.ContactTopicsUpdated, `"`+placeOf(o.list).topic+`","subscription":"opt_out"`
		case byFlag:
			kind, says = resend.ContactUpdated, `"unsubscribed":true`
		case byDeletion, atAssent:
		}
		if webhook.Email == o.contact && webhook.Type == kind && bytes.Contains(webhook.Body, []byte(says)) &&
			webhook.At.Equal(o.at.Add(r.w.team.EventLag).Truncate(time.Millisecond)) {
			return o
		}
	}
	return nil
}

// sees checks a write as it leaves.
func (r *reader) sees(change *write, ref string) {
	r.writes, change.byAddress = append(r.writes, change), strings.Contains(ref, "@")
	if change.creates && !r.notFound[ref] {
		r.fail("a contact is created without a 404 just before")
	}
	if !change.inFile {
		clear(r.notFound)
	}
	if change.leaves == foreignSegment || change.topics[foreignTopic] || change.topics[foreignDefaultTopic] {
		r.fail("somebody else's topic or segment is written to")
	}
	if (change.creates || change.setsFlag(false)) && !slices.ContainsFunc(places, r.mayConsentTo) {
		r.fail("a contact is created or its flag lifted without consent")
	}
	if change.setsFlag(false) && !r.hasConfirmed() {
		r.fail("a flag is lifted for an import")
	}
	for _, segment := range change.joins {
		if !slices.ContainsFunc(placesIn(segment), r.mayConsentTo) {
			r.fail("%s is joined without consent", segment)
		}
	}
	for _, p := range places {
		if change.topics[p.topic] && !r.mayConsentTo(p) {
			r.fail("an opt-in to %s is written without consent", p.list)
		}
		if change.topics[p.topic] && !change.inFile && time.Since(r.seenOut[contactTopic{ref, p.topic}]) > readLifetime {
			r.fail("an opt-in to %s is written blind, or changes nothing", p.list)
		}
	}
	if change.optsIn() && !change.inFile {
		clear(r.seenOut)
	}
}
