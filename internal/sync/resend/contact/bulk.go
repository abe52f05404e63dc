package contact

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// All of this follows a listing of the whole team that began after the subscriber was imported.

func (t Targets) waiting(s *consent.Subscriber, status consent.Status) []placed {
	return slices.DeleteFunc(t.with(s, status), func(p placed) bool { return !p.waits() })
}

func hasContact(s *consent.Subscriber) bool {
	return s.Contact.ID != "" || s.Contact.OtherIDs != "" || s.Contact.FlagKnown
}

// BulkLists are the lists that the subscriber can get from a file. There are none for
// somebody who has a contact, since a row that Resend skips may still get the file's topics.
func (t Targets) BulkLists(s *consent.Subscriber) (lists []string) {
	if hasContact(s) || !t.isBacklog(s) {
		return nil
	}
	for _, p := range t.waiting(s, consent.Confirmed) {
		lists = append(lists, p.List)
	}
	return lists
}

// Places are the topics and segments of some lists.
func (t Targets) Places(lists []string) (topics, segments []string) {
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
func (t Targets) TopicsInQuestion(s *consent.Subscriber) (topics []string) {
	for _, p := range t.waiting(s, consent.Confirmed) {
		if s.Contact.ID != "" && p.isAt(consent.Unlisted) {
			topics = append(topics, p.Target.Topic)
		}
	}
	return topics
}

// ReleaseOptOuts ends their wait. Without a contact, they need no request.
func (t Targets) ReleaseOptOuts(s *consent.Subscriber) {
	for _, p := range t.waiting(s, consent.Unsubscribed) {
		if p.setStage(consent.Listed); !hasContact(s) {
			p.Sync.Topic, p.Sync.Segment = p.Target.Topic, p.Target.Segment
		}
	}
}

// Release sends the subscriber on one by one. unused has the topics that nobody can have left.
func (t Targets) Release(s *consent.Subscriber, unused map[string]bool) {
	t.ReleaseOptOuts(s)
	s.Contact.InBulk = false
	for _, p := range t.waiting(s, consent.Confirmed) {
		if p.stage() == consent.Vouched || unused[p.Target.Topic] {
			p.setStage(consent.Clear)
		} else {
			p.setStage(consent.Listed)
		}
	}
}

// StillWants reports whether the subscriber is as a file for these lists took them to be.
func StillWants(s *consent.Subscriber, lists []string) bool {
	return !slices.ContainsFunc(lists, func(list string) bool {
		held := s.Subscription(list)
		return held == nil || !isCarriedOver(held)
	})
}

// HasOnlyTheFilesContact reports whether, if the file skipped no row, the subscriber's contact is as its row made it.
func HasOnlyTheFilesContact(s *consent.Subscriber, lists []string) bool {
	confirmedHere := func(held *consent.Subscription) bool { return held.Basis == consent.DoubleOptIn }
	return s.Contact.ID != "" && s.Contact.OtherIDs == "" && StillWants(s, lists) && !slices.ContainsFunc(s.Subscriptions, confirmedHere)
}

// FileEnded has the opt-outs written again that the subscriber's row may have landed on.
func FileEnded(s *consent.Subscriber, lists []string) {
	s.Contact.RewriteOwed = s.Contact.RewriteOwed || !StillWants(s, lists)
}

// FileResult is what is known of the contacts that a file made. The zero one says nothing.
type FileResult struct {
	// Never says that Resend did not take the file.
	Never bool
	// NoTopics says that they were opted in to none, so none can have been left.
	Topics, NoTopics, Segments bool
}

// LeaveFile settles what the file has done, and leaves the rest to be read and written one by one.
func (t Targets) LeaveFile(s *consent.Subscriber, lists []string, result FileResult, now time.Time) {
	if s.Contact.InBulk = false; result.Never {
		return
	}
	FileEnded(s, lists)
	if !HasOnlyTheFilesContact(s, lists) {
		result = FileResult{}
	}
	for _, p := range t.with(s, consent.Confirmed) {
		if !p.carriedOver() || !slices.Contains(lists, p.List) {
			continue
		}
		if p.setStage(consent.Listed); result.NoTopics {
			p.setStage(consent.Clear)
		}
		if result.Topics {
			p.Sync.Topic = p.Target.Topic
		}
		if result.Segments { // the time keeps a reconciliation under way from missing them there
			p.Sync.Segment, s.Contact.QuietUntil = p.Target.Segment, now.Add(quietTime)
		}
	}
}
