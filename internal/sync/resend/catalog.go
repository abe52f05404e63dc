package resend

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const (
	// validFor is how long it takes to notice a deleted topic or segment, unless a refusal shows it sooner.
	validFor = 10 * time.Minute
	// faultyFor is shorter, so that the sync goes on soon after the operator has mended the fault.
	faultyFor = 30 * time.Second
)

// catalog checks the topic and segment IDs of the settings against Resend.
// Resend may take a write for an unknown ID without an error, which would look like success.
type catalog struct {
	contacts *Contacts
	client   *resend.Client
	settings contact.Targets

	// reading lets one caller at a time ask Resend. Unlike a mutex, it can be given up on.
	reading chan struct{}
	latest  atomic.Pointer[checkedTargets]
}

type checkedTargets struct {
	targets contact.Targets
	readAt  time.Time
	goodFor time.Duration
}

// known returns the targets as last checked, or as in the settings.
func (c *catalog) known() (targets contact.Targets, fresh bool) {
	if latest := c.latest.Load(); latest != nil {
		return latest.targets, c.contacts.Commits.Now().Sub(latest.readAt).Abs() < latest.goodFor
	}
	return c.settings, false
}

// checked returns the targets with their faults.
func (c *catalog) checked(ctx context.Context) (contact.Targets, *outbox.Failure) {
	select {
	case c.reading <- struct{}{}:
		defer func() { <-c.reading }()
	case <-ctx.Done():
		return nil, sync.OwnFailure(ctx.Err())
	}
	if targets, fresh := c.known(); fresh {
		return targets, nil
	}
	return c.read(ctx)
}

// read asks Resend now. Its requests are urgent, as an opt-out may be waiting for them.
func (c *catalog) read(ctx context.Context) (contact.Targets, *outbox.Failure) {
	targets := slices.Clone(c.settings)
	var topics []resend.Topic
	var segments []string
	failure := once(ctx, c.client, resend.ForOptOut, func(turn *resend.Turn) (failure *outbox.Failure) {
		if slices.ContainsFunc(targets, func(t contact.Target) bool { return t.Topic != "" }) {
			topics, failure = turn.Topics(ctx)
		}
		if failure == nil && slices.ContainsFunc(targets, func(t contact.Target) bool { return t.Segment != "" }) {
			segments, failure = turn.Segments(ctx)
		}
		return failure
	})
	if failure != nil {
		return nil, failure
	}
	for i := range targets {
		findFault(&targets[i], topics, segments)
	}
	goodFor := validFor
	if len(faults(targets)) > 0 {
		goodFor = faultyFor
	}
	c.latest.Store(&checkedTargets{targets, c.contacts.Commits.Now(), goodFor})
	return targets, nil
}

func findFault(target *contact.Target, topics []resend.Topic, segments []string) {
	topic := slices.IndexFunc(topics, func(topic resend.Topic) bool { return topic.ID == target.Topic })
	target.TopicMissing = target.Topic != "" && topic < 0
	target.SegmentMissing = target.Segment != "" && !slices.Contains(segments, target.Segment)
	switch {
	case target.TopicMissing:
		target.Fault = fmt.Sprintf("resend_topic_id of list %s: Resend has no topic %s", target.List, target.Topic)
	case target.SegmentMissing:
		target.Fault = fmt.Sprintf("resend_segment_id of list %s: Resend has no segment %s", target.List, target.Segment)
	case topic >= 0 && topics[topic].OptInByDefault:
		target.Fault = fmt.Sprintf("resend_topic_id of list %s: the topic goes to every contact who has not left it; "+
			"make one whose default is opt_out", target.List)
	}
}

func faults(targets contact.Targets) (found []string) {
	for _, target := range targets {
		if target.Fault != "" {
			found = append(found, target.Fault)
		}
	}
	return found
}
