package listmonk

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
)

const (
	// validFor is how long it takes to notice a deleted list, unless a write that has no effect shows it sooner.
	validFor = 30 * time.Second
	// faultyFor is shorter, so that a list which has just been made at listmonk is found.
	faultyFor = time.Second
)

// catalog checks the list IDs of the settings against listmonk, which takes a write for an unknown one without an error.
type catalog struct {
	members *Members
	client  *listmonk.Client
	latest  atomic.Pointer[knownLists]
}

type knownLists struct {
	lists  []listmonk.List
	readAt time.Time
}

// checked returns the targets with their UUIDs or faults.
func (c *catalog) checked(ctx context.Context) (member.Targets, *outbox.Failure) {
	if latest := c.latest.Load(); latest != nil {
		targets, age := check(c.members.Targets(), latest.lists), c.members.Commits.Now().Sub(latest.readAt).Abs()
		if age < faultyFor || age < validFor && len(targets.Faults()) == 0 {
			return targets, nil
		}
	}
	return c.read(ctx)
}

// read asks listmonk now.
func (c *catalog) read(ctx context.Context) (member.Targets, *outbox.Failure) {
	lists, failure := c.client.Lists(ctx)
	if failure != nil {
		c.latest.Store(nil)
		return nil, failure
	}
	c.latest.Store(&knownLists{lists, c.members.Commits.Now()})
	return check(c.members.Targets(), lists), nil
}

func check(targets member.Targets, lists []listmonk.List) member.Targets {
	targets = slices.Clone(targets)
	for i := range targets {
		target := &targets[i]
		found := slices.IndexFunc(lists, func(list listmonk.List) bool { return list.ID == target.ID })
		if found < 0 {
			target.Fault = fmt.Sprintf("check listmonk_list_id of list %s: listmonk has no list %d", target.List, target.ID)
		} else {
			target.UUID, target.DoubleOptIn = lists[found].UUID, lists[found].OptIn == "double"
		}
	}
	return targets
}
