package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
)

const entriesShown = 200

// entry is one thing that happened.
type entry struct {
	statement
	At time.Time
	// Claimed is the date that an imported file gave.
	Claimed time.Time
	// Quote is the wording that was agreed to.
	Quote string
	// Address is set where a timeline covers several.
	Address string
	// Times counts the same entry in a row.
	Times int
}

// timeline gathers entries. Those of one moment stay in the order in which they were added.
type timeline struct {
	*Console
	entries []entry
	// address is put on what is added.
	address   string
	shortened bool
}

func (t *timeline) add(at time.Time, what statement) *entry {
	t.entries = append(t.entries, entry{statement: what, At: at, Address: t.address, Times: 1})
	return &t.entries[len(t.entries)-1]
}

// newestFirst also reports whether anything is left out.
func (t *timeline) newestFirst() (entries []entry, shortened bool) {
	slices.SortStableFunc(t.entries, func(a, b entry) int { return a.At.Compare(b.At) })
	for _, e := range slices.Backward(t.entries) {
		if last := len(entries) - 1; last >= 0 && entries[last].statement == e.statement && entries[last].Address == e.Address {
			entries[last].Times++
		} else {
			entries = append(entries, e)
		}
	}
	return entries[:min(len(entries), entriesShown)], t.shortened || len(entries) > entriesShown
}

func (t *timeline) addHistory(h *privacy.History) {
	t.shortened = t.shortened || h.Shortened
	for _, erasure := range h.Erasures {
		if !erasure.ErasedAt.Equal(store.NeverErased) {
			t.add(erasure.ErasedAt, say(neutral, "Erased", "Everything from before this was deleted."))
		}
	}
	for _, action := range slices.Backward(h.Actions) {
		t.add(action.OccurredAt, say(neutral, viaInWords[action.Via]+": "+action.Detail, "By "+action.KeyName+"."))
	}
	for _, event := range h.Events {
		t.addEvent(event)
	}
	for _, a := range h.Attempts {
		t.addAttempt(a)
	}
	for _, line := range h.Ledger {
		t.addConsent(line)
	}
	for _, status := range pendingSyncs(h) {
		t.add(status.Job.CreatedAt, t.syncOf(status))
	}
}

func (t *timeline) addAttempt(a *attempt.Attempt) {
	switch lists := t.namesOf(a.Lists); {
	case a.Flow == attempt.Verification && lists != "":
		t.add(a.CreatedAt,
			say(neutral, "Your app asked to verify the address", "For user "+a.UserID+", who also ticked "+lists+"."))
	case a.Flow == attempt.Verification:
		t.add(a.CreatedAt, say(neutral, "Your app asked to verify the address", "For user "+a.UserID+"."))
	case a.Mode == attempt.OfferOnly:
		t.add(a.CreatedAt, say(neutral, "Asked for a download", "They get "+lists+" already, so it goes by mail."))
	case a.IsMove() && (a.Origin == attempt.FromSignup || a.Origin == attempt.FromOperator):
		t.add(a.CreatedAt, say(neutral, "Asked to get "+lists+" here, in place of an earlier address",
			"From: "+sourceName(a.Source)+"."))
	case a.Origin == attempt.FromOperator:
		t.add(a.CreatedAt, say(neutral, "A confirmation mail was sent from the console", "For "+lists+"."))
	case a.Origin == attempt.FromResend || a.Origin == attempt.FromRenewal:
		t.add(a.CreatedAt, say(neutral, "Asked for a new link", "For "+lists+"."))
	case a.Origin == attempt.FromInvitation:
		t.add(a.CreatedAt, say(neutral, "Invited to confirm "+lists, "Under policy version "+a.Lists[0].PolicyVersion+"."))
	case a.Origin == attempt.FromReminder:
		t.add(a.CreatedAt, say(neutral, "Reminded to confirm "+lists, "A signup gets one reminder, with a new link."))
	case !a.Origin.IsNewRequest():
		t.add(a.CreatedAt,
			say(neutral, "A fresh link was made", "The mail had waited so long that its link would soon have run out."))
	default:
		t.add(a.CreatedAt,
			say(neutral, "Asked to join "+lists, "From: "+cmp.Or(sourceName(a.Source), "not recorded")+"."))
	}
	t.add(cmp.Or(a.Mail.HandedOverAt, a.CreatedAt), t.deliveryOf(a))
	if a.Mode == attempt.OfferOnly { // Its mail has no link that could be used or stop working.
		return
	}

	switch a.Status {
	case attempt.Consumed:
		how := "They opened the link and pressed the button."
		if a.Answer.Method == attempt.ByCode {
			how = "They typed the code from the mail."
		}
		t.add(a.EndedAt, say(good, "Confirmed the address", how))
	case attempt.Expired:
		t.add(a.EndedAt, say(neutral, "The link stopped working", endOf(a)))
	case attempt.Pending:
	}
}

func (c *Console) namesOf(lists []attempt.Wording) string {
	names := make([]string, len(lists))
	for i, wording := range lists {
		names[i] = c.listName(wording.List)
	}
	return and(names)
}

func (t *timeline) addEvent(event *store.Event) {
	switch at := event.OccurredAt; event.Type {
	case store.SignupSkipped:
		t.add(at, say(wary, "A mail was asked for, and none was sent", t.skipInWords(consent.Skip(event.Detail))))
	case store.CodeRefused:
		t.add(at, say(wary, "A code was refused", "It was mistyped, too old, or from an earlier mail."))
	case store.DataLinkRequested:
		t.add(at, say(neutral, "A link to their own data was asked for", "It lets them download or erase it."))
	case store.SuppressionAdded:
		t.add(at, say(bad, "All mail was stopped", suppressionInWords(consent.Suppression(event.Detail))))
	case store.SuppressionLifted:
		t.add(at, say(neutral, "Mail was allowed again", "The reason given: “"+event.Detail+"”"))
	}
}

func (t *timeline) addConsent(line *consent.Event) {
	list := t.listName(line.List)
	switch line.Action {
	case consent.OptIn:
		t.add(line.OccurredAt, say(good, "Subscribed to "+list, "They agreed to this wording:")).Quote = line.ConsentText
	case consent.Imported:
		imported := say(good, "Imported into "+list, "They agreed elsewhere: “"+line.Source+"”.")
		t.add(line.OccurredAt, imported).Claimed = line.ClaimedAt
	case consent.OptOut:
		how := cmp.Or(optOutSources[line.Source], "Recorded as coming from “"+line.Source+"”.")
		t.add(line.OccurredAt, say(wary, "Unsubscribed from "+cmp.Or(list, "everything"), how)).Claimed = line.ClaimedAt
	}
}
