package resend_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Imports in the model: one that is taken counts as a confirmation, but it outweighs no opt-out, however old.

// move is an import that the operator will make.
type move struct {
	at      time.Time
	into    place
	readers []*reader
}

// planMoves gives a schedule readers with no contact, so that there are enough for a file, and imports them with some of the others.
func (w *world) planMoves(newcomers []*reader) {
	// The first comes before many newcomers have made contacts of their own.
	for _, within := range []time.Duration{time.Second, 30 * time.Second}[:1+w.random.IntN(2)] {
		m := move{at: time.Now().Add(upTo(w.random, within)), into: pick(w.random, places...), readers: slices.Clone(newcomers)}
		for _, r := range newcomers {
			r.likes = append(r.likes, m.into, m.into)
		}
		for _, r := range w.readers {
			if !slices.Contains(newcomers, r) && w.random.IntN(2) == 0 {
				m.readers = append(m.readers, r)
			}
		}
		w.moves = append(w.moves, m)
	}
}

func (w *world) makeMoves() {
	w.moves = slices.DeleteFunc(w.moves, func(m move) bool {
		if time.Now().Before(m.at) {
			return false
		}
		w.exclusively(func() { w.move(m) })
		return true
	})
}

func (w *world) move(m move) {
	var rows []string
	for _, r := range m.readers {
		rows = append(rows, r.typed+",,active,"+time.Now().UTC().Format(time.RFC3339))
	}
	w.importRows(into(m.into), rows...)
	for _, r := range m.readers {
		r.readLedger()
		if !slices.ContainsFunc(r.ledger, func(e *consent.Event) bool {
			return e.Action == consent.Imported && e.List == m.into.list && e.OccurredAt.Equal(time.Now())
		}) {
			continue
		}
		r.note("IS IMPORTED into %s", m.into.list)
		if slices.ContainsFunc(r.optOuts, func(o *optOut) bool { return o.where == atAssent && o.covers(m.into.list) }) {
			r.fail("an import was taken over an opt-out")
		}
		r.confirmations = append(r.confirmations, confirmation{at: time.Now(), lists: []string{m.into.list}, imported: true})
	}
}

func (h *history) wasImported(list string, at time.Time) bool {
	is := func(imported bool) bool {
		return slices.ContainsFunc(h.confirmations, func(c confirmation) bool {
			return c.imported == imported && c.at.Equal(at) && slices.Contains(c.lists, list)
		})
	}
	return is(true) && !is(false)
}

func (h *history) hasConfirmed() bool {
	return slices.ContainsFunc(h.confirmations, func(c confirmation) bool { return !c.imported })
}

// judgeImport wants each opt-out to stand that Resend held when the reader was imported.
func (r *reader) judgeImport(p place, counts *tally) {
	imported := r.lastConfirmed(p.list, time.Now())
	if !r.wasImported(p.list, imported) {
		return
	}
	for _, o := range r.optOuts {
		deleted := slices.ContainsFunc(r.optOuts, func(d *optOut) bool { return d.where == byDeletion && d.contact == o.contact })
		undone := deleted || r.joinedSince(o.list, o.at) || o.where == byFlag && r.hasConfirmed()
		switch {
		case o.where == atAssent || !o.covers(p.list) || o.at.After(imported) || undone:
		case r.w.fake.WouldSend(o.contact, p.topic, p.segment) || !r.hadTwoContacts && r.wouldSend(p.topic, p.segment):
			r.fail("an import has undone an opt-out of %s %s", p.list, o.where)
		case r.hadTwoContacts && len(r.w.findContacts(r)) > r.oldContacts && !r.hasConfirmed() && !slices.ContainsFunc(r.optOuts, func(d *optOut) bool { return d.where == byDeletion }):
			r.fail("an import has made a second contact")
		default:
			counts.add(stoodAnImport)
		}
	}
}

// isToldUnclear reports whether the operator is told that the reader may have left, and there is cause for that.
func (r *reader) isToldUnclear(p place, subscriber *consent.Subscriber) bool {
	if subscription := subscriber.Subscription(p.list); subscription == nil || !subscription.NeedsReconfirming {
		return false
	}
	job := r.w.jobOf(r.key)
	hadContact := r.oldContacts > 0 || len(r.confirmations) > 1
	outcomeUnknown := r.hasLeftAtResend() || r.jinxed || r.w.mishapRate > 0 || r.w.team.Unknowns.IgnoreImportTopics
	return job != nil && job.Kind == store.UnclearJob && (hadContact || outcomeUnknown)
}

// departFile notes a file's rows as writes to their readers.
func (x *exchange) departFile(body []byte) {
	form := x.request.Clone(x.request.Context())
	form.Body = io.NopCloser(bytes.NewReader(body))
	file, _, err := form.FormFile("file")
	x.check(err)
	records, err := csv.NewReader(file).ReadAll()
	x.check(err)
	for _, record := range records[1:] {
		r, change := x.owners[strings.ToLower(record[0])], &write{inFile: true, sent: time.Now(), topics: map[string]bool{}}
		for _, p := range places {
			if p.topic != "" && strings.Contains(form.FormValue("topics"), p.topic) {
				change.topics[p.topic] = true
			}
			if p.segment != "" && strings.Contains(form.FormValue("segments"), p.segment) {
				change.joins = append(change.joins, p.segment)
			}
		}
		r.note("is in a file for %v and %v, which %s", change.topics, change.joins, x.mishap)
		if r.oldContact != "" {
			r.fail("somebody with a contact is in a file")
		}
		r.sees(change, "")
		x.rows = append(x.rows, change)
	}
}

// arriveFile knows when the fake will get to each row.
func (x *exchange) arriveFile(status int) {
	for i, row := range x.rows {
		if status == http.StatusCreated {
			if row.landed = time.Now().Add(x.team.ImportTime); i < len(x.rows)/2 {
				row.landed = time.Now().Add(x.team.ImportTime / 2)
			}
			x.filed++
		}
	}
}
