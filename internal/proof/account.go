package proof

import (
	"cmp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/printable"
)

type (
	section = printable.Section
	entry   = printable.Entry
	fact    = printable.Fact
)

const notRecorded = "Not recorded"

// describe writes the proof out in sentences.
func (p *Proof) describe(publisher string) printable.Document {
	out := printable.Document{
		Language: "en", Direction: "ltr",
		Title: "Record of consent",
		Limit: "A confirmation proves that someone had control of this mailbox at one moment. It does not prove their identity.",
		Facts: known(
			fact{Label: "Email address", Value: cmp.Or(p.Email, "Erased")},
			fact{Label: "Publisher", Value: publisher},
			fact{Label: "Record ID", Value: p.SubscriberID},
			fact{Label: "Produced", Value: moment(p.GeneratedAt)},
		),
		Sections: []section{{Heading: "How things stand now", Facts: p.state()}, p.history("What happened")},
	}
	out.Sections = append(out.Sections, p.verifications("Verifications of the address")...)
	if !p.ErasedAt.IsZero() {
		out.Sections[0].Heading = "How things stood when it was erased"
		out.Sections = slices.Insert(out.Sections, 0, section{
			Heading: "This record has been erased",
			Remark: "It was erased on " + moment(p.ErasedAt) +
				". Only this proof was kept, and no subscription in it is in force.",
		})
	}
	for _, earlier := range slices.Backward(p.Earlier) {
		out.Sections = append(out.Sections, section{
			Heading: "An earlier record, erased on " + moment(earlier.ErasedAt),
			Remark:  "Only this proof was kept. It shows how things stood then, and is no longer in force.",
			Facts:   append(known(fact{Label: "Record ID", Value: earlier.SubscriberID}), earlier.state()...),
		}, earlier.history("What happened in that record"))
		out.Sections = append(out.Sections, earlier.verifications("Verifications in that record")...)
	}
	return out
}

func (p *Proof) state() (facts []fact) {
	for _, held := range p.Subscriptions {
		status := statusInWords(held.Status)
		if held.Status == string(consent.Confirmed) && held.Basis == consent.CarriedOver {
			status += ", by import: not confirmed here"
		}
		facts = append(facts, fact{Label: p.listName(held.List), Value: status})
	}
	if p.Unsubscribed {
		facts = append(facts, fact{Label: "All newsletters", Value: "Unsubscribed"})
	} else if len(facts) == 0 {
		facts = append(facts, fact{Label: "All newsletters", Value: "Not subscribed"})
	}
	if p.Suppressed != "" {
		facts = append(facts, fact{Label: "All email", Value: "Blocked. " + suppressionInWords(p.Suppressed)})
	}
	return facts
}

// history merges the suppressions into the ledger by their times, and keeps the ledger's own order.
func (p *Proof) history(heading string) section {
	out, waiting := section{Heading: heading}, p.Suppressions
	for _, event := range p.Events {
		for ; len(waiting) > 0 && !waiting[0].OccurredAt.After(event.OccurredAt); waiting = waiting[1:] {
			out.Entries = append(out.Entries, waiting[0].describe())
		}
		out.Entries = append(out.Entries, event.describe(p.listName(event.List)))
	}
	for _, suppression := range waiting {
		out.Entries = append(out.Entries, suppression.describe())
	}
	if len(p.Events) == 0 {
		out.Remark = "This record holds no consent."
	}
	return out
}

// listName is the name that the reader last saw, or else the list's own.
func (p *Proof) listName(key string) string {
	for _, event := range slices.Backward(p.Events) {
		if event.List == key && event.ListName != "" {
			return event.ListName
		}
	}
	for _, held := range p.Subscriptions {
		if held.List == key && held.ListName != "" {
			return held.ListName
		}
	}
	return key
}

func (e *Event) describe(list string) entry {
	out := entry{When: moment(e.OccurredAt), Facts: []fact{{Label: "Source", Value: sourceInWords(e.Action, e.Source)}}}
	switch action := consent.Action(e.Action); {
	case action == consent.OptIn:
		out.What, out.Facts = "Confirmed a subscription to "+cmp.Or(e.ListName, list), e.evidence()
	case action == consent.Imported:
		out.What, out.Facts = "The publisher imported a subscription to "+list, known(
			fact{
				Label: "Confirmed here",
				Value: "No. What follows is the word of the publisher and of their file, and has not been checked.",
			},
			fact{Label: "Where they agreed", Value: e.Source},
			fact{Label: "Date in the file", Value: moment(e.ClaimedAt)},
			fact{Label: "The file said", Value: e.Evidence},
		)
	case action == consent.OptOut && e.List == "":
		out.What = "Unsubscribed from all newsletters"
	case action == consent.OptOut:
		out.What = "Unsubscribed from " + list
	default:
		out.What = list + ": " + e.Action
	}
	if e.Action == string(consent.OptOut) && !e.ClaimedAt.IsZero() {
		out.Facts = append(out.Facts, fact{Label: "Date in the file", Value: moment(e.ClaimedAt)})
	}
	out.Facts = append(out.Facts, fact{Label: "Event ID", Value: e.ID})
	return out
}

func (e *Event) evidence() []fact {
	origin := fact{Label: "Requested from", Value: ipInWords(e.RequestIP)}
	if e.SentByPublisher {
		origin = fact{Label: "Requested by", Value: "The publisher, who sent the email from their console"}
	}
	return known(
		fact{Label: "Wording shown", Value: e.ConsentText, Quoted: true},
		fact{Label: "Form version", Value: e.FormVersion},
		fact{Label: "Policy version", Value: e.PolicyVersion},
		fact{Label: "Source", Value: sourceInWords(e.Action, e.Source)},
		fact{Label: "Requested", Value: moment(e.RequestedAt)},
		origin,
		fact{Label: "Email sent", Value: moment(e.MailedAt)},
		fact{Label: "Confirmed", Value: moment(e.ConfirmedAt)},
		fact{Label: "Confirmed from", Value: ipInWords(e.ConfirmIP)},
		fact{Label: "Confirmed by", Value: methodInWords(e.ConfirmedBy)},
		fact{Label: "Message ID", Value: e.MessageID},
	)
}

func (s Suppression) describe() entry {
	if s.Lifted {
		return entry{
			When: moment(s.OccurredAt), What: "The publisher lifted the block on email",
			Facts: known(fact{Label: "Reason given", Value: s.Reason}),
		}
	}
	return entry{
		When: moment(s.OccurredAt), What: "Email to this address was blocked",
		Facts: []fact{{Label: "Reason", Value: suppressionInWords(s.Reason)}},
	}
}

func known(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

// moment names the month, so that no country reads the date the wrong way round.
func moment(t time.Time) string {
	if t.IsZero() {
		return notRecorded
	}
	return t.UTC().Format("2 January 2006, 15:04:05 UTC")
}
