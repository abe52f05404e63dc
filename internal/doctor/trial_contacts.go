package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const errNoContact = skipped("the trial has no contact.")

// readable is when the sync takes a read to show all that has been written until now.
func readable() time.Time { return contact.ReadableAt(time.Now()) }

func (t *trial) create(ctx context.Context) error {
	email := t.address("delivered")
	var found *resend.Contact
	var id string
	err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
		found, failure = turn.Contact(ctx, email)
		return failure
	})
	if found != nil {
		return errors.New("a contact that was never made was found")
	}
	for _, step := range []func(context.Context, *resend.Turn) *outbox.Failure{
		func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
			t.topic, failure = turn.CreateTopic(ctx, t.label)
			return failure
		},
		func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
			t.otherTopic, failure = turn.CreateTopic(ctx, t.label+"-other")
			return failure
		},
		func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
			t.segment, failure = turn.CreateSegment(ctx, t.label)
			if failure != nil && resend.IsDenial(failure) { // A free plan has room for three.
				return nil
			}
			return failure
		},
		func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
			id, failure = turn.CreateContact(ctx, resend.NewContact{Email: email, Segments: t.segments()})
			return failure
		},
	} {
		if err == nil {
			err = t.call(ctx, step)
		}
	}
	if err != nil {
		return err
	}
	t.contact = id
	return t.awaitContact(ctx, email, "the new contact", func(c *resend.Contact) bool {
		return c != nil && c.ID == id && !c.Unsubscribed
	})
}

func (t *trial) segments() []string {
	if t.segment == "" {
		return nil
	}
	return []string{t.segment}
}

// awaitContact gives shows nil for a missing contact.
func (t *trial) awaitContact(ctx context.Context, ref, what string, shows func(*resend.Contact) bool) error {
	return t.await(ctx, readable(), what, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		read, failure := turn.Contact(ctx, ref)
		return shows(read), failure
	})
}

// awaitTopics waits for each of some topics to read as wanted.
func (t *trial) awaitTopics(ctx context.Context, ref, what string, want map[string]bool) error {
	return t.await(ctx, readable(), what, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		optedIn, shows, failure := turn.ContactTopics(ctx, ref)
		for topic, in := range want {
			shows = shows && optedIn[topic] == in
		}
		return shows, failure
	})
}

// write is call for a request about the trial's contact, which must be found.
func (t *trial) write(ctx context.Context, do func(context.Context, *resend.Turn) (bool, *outbox.Failure)) error {
	if t.contact == "" {
		return errNoContact
	}
	var found bool
	err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
		found, failure = do(ctx, turn)
		return failure
	})
	if err == nil && !found {
		return errors.New("the contact was not found")
	}
	return err
}

func (t *trial) setTopic(topic string, in bool) func(context.Context) error {
	return func(ctx context.Context) error {
		choice := map[string]bool{topic: in}
		err := t.write(ctx, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
			return turn.SetTopics(ctx, t.contact, choice)
		})
		if err != nil {
			return err
		}
		if !in {
			t.expect(resend.ContactTopicsUpdated, t.address("delivered"), func(e *resend.Event) bool {
				stillIn, named := e.Topics[topic]
				return named && !stillIn
			})
		}
		return t.awaitTopics(ctx, t.contact, "the change of a topic", choice)
	}
}

func (t *trial) startOutside(ctx context.Context) error {
	if t.contact == "" {
		return errNoContact
	}
	return t.awaitTopics(ctx, t.contact, "the topic's default", map[string]bool{t.topic: false})
}

func (t *trial) changeTopics(ctx context.Context) error {
	err := inOrder(ctx, t.setTopic(t.otherTopic, true), t.setTopic(t.topic, true), t.setTopic(t.topic, false))
	if err != nil {
		return err
	}
	return t.awaitTopics(ctx, t.contact, "the topic that was not named", map[string]bool{t.otherTopic: true})
}

func (t *trial) changeSegment(ctx context.Context) error {
	if t.contact == "" {
		return errNoContact
	}
	if t.segment == "" {
		return skipped("Resend refused to make a segment. Your plan may have no room for one more.")
	}
	shows := func(member bool, what string) func(context.Context) error {
		return func(ctx context.Context) error {
			return t.await(ctx, readable(), what, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
				listed, _, failure := turn.Contacts(ctx, t.segment, "")
				return slices.ContainsFunc(listed, func(c resend.Contact) bool { return c.ID == t.contact }) == member, failure
			})
		}
	}
	leave := func(ctx context.Context) error {
		return t.call(ctx, func(ctx context.Context, turn *resend.Turn) *outbox.Failure {
			return turn.RemoveFromSegment(ctx, t.contact, t.segment)
		})
	}
	return inOrder(ctx, shows(true, "the segment of a new contact"),
		leave, shows(false, "leaving the segment"), leave,
		t.joinSegment, shows(true, "joining the segment"), t.joinSegment)
}

func (t *trial) joinSegment(ctx context.Context) error {
	if t.segment == "" {
		return nil
	}
	return t.write(ctx, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		return turn.AddToSegment(ctx, t.contact, t.segment)
	})
}

func (t *trial) writeFlag(ctx context.Context, unsubscribed bool) error {
	err := t.write(ctx, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		return turn.SetUnsubscribed(ctx, t.contact, unsubscribed)
	})
	if err != nil {
		return err
	}
	if unsubscribed && !t.wasFlagged { // Resend need not report a write that changes nothing.
		t.expect(resend.ContactUpdated, t.address("delivered"), func(e *resend.Event) bool {
			return e.Unsubscribed != nil && *e.Unsubscribed
		})
	}
	t.wasFlagged = unsubscribed
	return t.awaitContact(ctx, t.contact, "the change of unsubscribed", func(c *resend.Contact) bool {
		return c != nil && c.Unsubscribed == unsubscribed
	})
}

func (t *trial) setFlag(ctx context.Context) error {
	setName := func(ctx context.Context) error {
		return t.write(ctx, func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
			return turn.SetFirstName(ctx, t.contact, "Trial")
		})
	}
	if err := t.writeFlag(ctx, true); err != nil {
		return err
	}
	return inOrder(ctx, t.joinSegment, setName, t.setTopic(t.topic, true), t.stillFlagged)
}

// stillFlagged first lets reads catch up, since an old one would show the flag whatever has happened.
func (t *trial) stillFlagged(ctx context.Context) error {
	outbox.Sleep(ctx, time.Until(readable()))
	var read *resend.Contact
	err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
		read, failure = turn.Contact(ctx, t.contact)
		return failure
	})
	if err == nil && (read == nil || !read.Unsubscribed) {
		return errors.New("the contact is no longer unsubscribed")
	}
	return err
}

func (t *trial) listContacts(ctx context.Context) error {
	if t.contact == "" {
		return errNoContact
	}
	return t.await(ctx, readable(), "the contact", func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		listed, _, failure := turn.Contacts(ctx, "", "")
		isOurs := func(c resend.Contact) bool { return c.ID == t.contact && !c.CreatedAt.IsZero() }
		// A busy team may have made a whole page of newer ones.
		allNewer := len(listed) > 0 && listed[len(listed)-1].CreatedAt.After(t.began)
		newestFirst := slices.IsSortedFunc(listed, func(a, b resend.Contact) int { return b.CreatedAt.Compare(a.CreatedAt) })
		return newestFirst && (slices.ContainsFunc(listed, isOurs) || allNewer), failure
	})
}

func (t *trial) importFile(ctx context.Context) error {
	if t.contact == "" {
		return errNoContact
	}
	rows := []resend.ImportRow{{Email: t.address("delivered")}, {Email: t.importedAddress()}}
	if err := t.writeFlag(ctx, true); err != nil {
		return err
	}
	err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
		t.importID, failure = turn.CreateImport(ctx, rows, t.segments(), []string{t.topic})
		t.importUnanswered = failure != nil && failure.OutcomeUnknown
		return failure
	})
	if failure, is := errors.AsType[*outbox.Failure](err); is && resend.IsDenial(failure) {
		return skipped(fmt.Sprintf("%v. Imported readers will go to Resend one by one.", failure))
	}
	if err != nil {
		return err
	}
	if err := t.awaitImport(ctx); err != nil {
		return skipped(err.Error() + ".")
	}
	if err := t.stillFlagged(ctx); err != nil {
		return err
	}
	if t.awaitTopics(ctx, t.importedAddress(), "", map[string]bool{t.topic: true}) != nil {
		return skipped("the new contact did not get its topic. The sync notices that, and gives readers theirs one by one.")
	}
	return nil
}

func (t *trial) awaitImport(ctx context.Context) error {
	ended := func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
		read, failure := turn.Import(ctx, t.importID)
		return read != nil && read.Ended(), failure
	}
	err := t.await(ctx, time.Now().Add(slowPatience), "the end of the import", ended)
	if err == nil {
		t.importID = ""
	}
	return err
}

func (t *trial) liftAndDelete(ctx context.Context) error {
	if err := t.writeFlag(ctx, false); err != nil {
		return err
	}
	remove := func(ctx context.Context) error {
		return t.call(ctx, func(ctx context.Context, turn *resend.Turn) *outbox.Failure {
			return turn.DeleteContact(ctx, t.contact)
		})
	}
	if err := remove(ctx); err != nil {
		return err
	}
	t.expect(resend.ContactDeleted, t.address("delivered"), func(e *resend.Event) bool { return e.ContactID == t.contact })
	if err := t.awaitContact(ctx, t.contact, "the deletion", func(c *resend.Contact) bool { return c == nil }); err != nil {
		return err
	}
	return remove(ctx) // An erasure may repeat it.
}
