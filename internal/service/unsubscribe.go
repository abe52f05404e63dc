package service

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

// Unsubscribe records an opt-out of one list, or of all when list is empty,
// and cancels the signups that it covers. It does so for unknown addresses too.
// An erased address is not stored again: it is on no list, and its fingerprint already keeps it out of imports.
// The subscriber that is returned for it is a stand-in.
func (s *Service) Unsubscribe(ctx context.Context, email, list, source string) (*consent.Subscriber, error) {
	leaver, err := parseReachable(ctx, email)
	if err := cmp.Or(err, checkText("source", source, maxText)); err != nil {
		return nil, err
	}
	return s.unsubscribe(ctx, leaver, list, source, false)
}

// UnsubscribeByLink is Unsubscribe for the subscriber whom OpenUnsubscribeLink returned.
// If they have been erased since, even with nothing kept, their address is not stored again.
func (s *Service) UnsubscribeByLink(ctx context.Context, opened *consent.Subscriber, list, source string) (*consent.Subscriber, error) {
	return s.unsubscribe(ctx, opened.Address, list, source, true)
}

func (s *Service) unsubscribe(ctx context.Context, leaver address.Address, list, source string, wasKnown bool) (*consent.Subscriber, error) {
	var after *consent.Subscriber
	var refusal error
	scope := s.consentScope(leaver)
	scope.Add(new(testRunScope(leaver)))
	fingerprint := s.keys.Fingerprint(leaver.Key)
	scope.Fingerprints = []string{fingerprint}
	err := s.commits.run(ctx, scope, func(st *state) {
		// A list that has left the settings can still be left by its readers.
		known := st.Subscribers[leaver.Key]
		if refusal = nil; list != "" && (known == nil || known.Subscription(list) == nil) {
			refusal = s.checkList(list)
		}
		if run := st.testRunOf(leaver); run != nil && known == nil && refusal == nil {
			refusal = run.enrol(leaver, st.Now)
		}
		if refusal != nil {
			return
		}
		if known == nil && (wasKnown || st.Erased[fingerprint]) {
			after = s.standIn(st, leaver)
			after.OptOut(list, label(source), st.Now)
			return
		}
		subscriber := s.subscriberWithKept(st, leaver)
		st.optOut(subscriber)(list, label(source))
		s.queueSync(st, subscriber)
		after = subscriber.Clone()
	})
	if err := cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	s.log.InfoContext(ctx, "unsubscribed", "address", fingerprint, "list", list)
	return after, nil
}

// UnsubscribePath is where, under the origin, a reader leaves a list, or all lists if that is empty.
func (s *Service) UnsubscribePath(subscriber *consent.Subscriber, list string) string {
	return "/u/" + s.keys.SignUnsubscribe(subscriber.ID, list)
}

// OpenUnsubscribeLink returns whom a link is for, and its list. It is
// ErrNotFound if it is not ours; if its subscriber has been erased, that is nil.
func (s *Service) OpenUnsubscribeLink(ctx context.Context, signed string) (*consent.Subscriber, string, error) {
	id, list, err := s.keys.OpenUnsubscribe(signed)
	if err != nil {
		return nil, "", ErrNotFound
	}
	subscriber, err := s.store.SubscriberByID(ctx, id)
	return subscriber, list, unlessNotFound(err)
}
