package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// All of this follows a listing of the whole team that began after the subscriber was imported.

func (t Targets) waiting(s *Subscriber, status consent.Status) []synced {
	return slices.DeleteFunc(t.with(s, status), func(p synced) bool { return !p.waits() })
}

func hasContact(s *Subscriber) bool {
	return s.Contact.ID != "" || s.Contact.OtherIDs != "" || s.Contact.FlagKnown
}

// BulkLists are the lists that the subscriber can get from a file. There are none for
// somebody who has a contact, since a row that Resend skips may still get the file's topics.
func (t Targets) BulkLists(s *Subscriber) (lists []string) {
	if hasContact(s) || !t.isBacklog(s) {
		return nil
	}
	for _, p := range t.waiting(s, consent.Confirmed) {
		lists = append(lists, p.List)
	}
	return lists
}

// TopicsAndSegments returns the topics and segments of some lists.
func (t Targets) TopicsAndSegments(lists []string) (topics, segments []string) {
	for _, target := range t {
		if !slices.Contains(lists, target.List) {
			continue
		}
		if target.Topic != "" {
			topics = append(topics, target.Topic)
		}
		if target.Segment != "" && !slices.Contains(segments, target.Segment) {
			segments = append(segments, target.Segment)
		}
	}
	return topics, segments
}

// TopicsInQuestion are those that the subscriber's contact may have left.
func (t Targets) TopicsInQuestion(s *Subscriber) (topics []string) {
	for _, p := range t.waiting(s, consent.Confirmed) {
		if s.Contact.ID != "" && p.isAt(Unlisted) {
			topics = append(topics, p.Target.Topic)
		}
	}
	return topics
}

// ReleaseOptOuts ends their wait. Without a contact, they need no request.
func (t Targets) ReleaseOptOuts(s *Subscriber) {
	for _, p := range t.waiting(s, consent.Unsubscribed) {
		p.setStage(Listed)
		if !hasContact(s) {
			p.State.Topic, p.State.Segment = p.Target.Topic, p.Target.Segment
		}
	}
}

// Release hands the subscriber to their own sync job. unused has the topics that nobody can have left.
func (t Targets) Release(s *Subscriber, unused map[string]bool) {
	t.ReleaseOptOuts(s)
	s.Contact.InFile = false
	for _, p := range t.waiting(s, consent.Confirmed) {
		if p.stage() == Approved || unused[p.Target.Topic] {
			p.setStage(HasNotLeft)
		} else {
			p.setStage(Listed)
		}
	}
}

// StillWants reports whether the subscriber is as a file for these lists took them to be.
func StillWants(s *Subscriber, lists []string) bool {
	return !slices.ContainsFunc(lists, func(list string) bool {
		subscription := s.Subscription(list)
		return subscription == nil || !subscription.IsImported()
	})
}

// HasOnlyTheFilesContact reports whether, if the file skipped no row, the subscriber's contact is as its row made it.
func HasOnlyTheFilesContact(s *Subscriber, lists []string) bool {
	confirmedHere := func(subscription *consent.Subscription) bool { return subscription.Basis == consent.DoubleOptIn }
	return s.Contact.ID != "" && s.Contact.OtherIDs == "" &&
		StillWants(s, lists) && !slices.ContainsFunc(s.Subscriptions, confirmedHere)
}

// FileEnded has the opt-outs written again that the subscriber's row may have landed on.
func FileEnded(s *Subscriber, lists []string) {
	s.Contact.RewritePending = s.Contact.RewritePending || !StillWants(s, lists)
}

// FileResult is what is known of the contacts that a file made. The zero one says nothing.
type FileResult struct {
	// Never says that Resend did not take the file.
	Never bool
	// NoTopics says that they were opted in to none, so none can have been left.
	Topics, NoTopics, Segments bool
}

// LeaveFile records what the file has done, and leaves the rest to be read and written one by one.
func (t Targets) LeaveFile(s *Subscriber, lists []string, result FileResult, now time.Time) {
	s.Contact.InFile = false
	if result.Never {
		return
	}
	FileEnded(s, lists)
	if !HasOnlyTheFilesContact(s, lists) {
		result = FileResult{}
	}
	for _, p := range t.with(s, consent.Confirmed) {
		if !p.IsImported() || !slices.Contains(lists, p.List) {
			continue
		}
		p.setStage(Listed)
		if result.NoTopics {
			p.setStage(HasNotLeft)
		}
		if result.Topics {
			p.State.Topic = p.Target.Topic
		}
		if result.Segments { // The time keeps a running reconciliation from reporting them as missing there.
			p.State.Segment, s.Contact.StaleUntil = p.Target.Segment, now.Add(readLag)
		}
	}
}
