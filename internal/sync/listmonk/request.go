package listmonk

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
)

// find reads what listmonk has under each of the addresses, by their keys.
func (s *Syncer) find(ctx context.Context, addresses ...address.Address) (map[string]member.Snapshot, *outbox.Failure) {
	var spellings []string
	for _, of := range addresses {
		// listmonk keeps a domain as it was given, so the operator may have added the reader under either form.
		domain, _ := idna.ToUnicode(of.Domain()) // On an error it returns the domain as it is.
		readable := strings.TrimSuffix(of.Key, of.Domain()) + domain
		spellings = append(spellings, slices.Compact([]string{of.Key, readable})...)
	}
	found, failure := s.client.Find(ctx, spellings...)
	snapshots := map[string]member.Snapshot{}
	for _, each := range found {
		key := addressOf(each).Key
		snapshots[key] = append(snapshots[key], remoteOf(each))
	}
	return snapshots, failure
}

// addressOf is zero for an address that we would refuse, which is nobody we know.
func addressOf(subscriber listmonk.Subscriber) address.Address {
	of, _ := address.Parse(subscriber.Email)
	return of
}

func remoteOf(subscriber listmonk.Subscriber) member.Remote {
	remote := member.Remote{
		ID: subscriber.ID, Name: subscriber.Name, Blocklisted: subscriber.IsBlocklisted(), UpdatedAt: subscriber.UpdatedAt,
		Subscriptions: map[int]member.Subscription{},
	}
	for _, each := range subscriber.Lists {
		remote.Subscriptions[each.ListID] = member.Subscription{
			Unsubscribed: each.IsUnsubscribed(), Mailed: each.IsMailed(), UpdatedAt: each.UpdatedAt,
		}
	}
	return remote
}

// write makes a step's request.
func (s *Syncer) write(ctx context.Context, to address.Address, step member.Step) *outbox.Failure {
	profile := listmonk.Profile{Name: step.Name, Attributes: step.Fields}
	switch step.Action {
	case member.Blocklist:
		return s.client.Blocklist(ctx, step.ID)
	case member.Unsubscribe:
		return s.client.Unsubscribe(ctx, step.ID, step.Lists)
	case member.Remove:
		return s.client.Remove(ctx, step.ID, step.Lists[0], step.UpdatedAt)
	case member.Create:
		return s.client.Create(ctx, to.Key, profile, step.Lists)
	case member.Enable:
		return s.client.Enable(ctx, step.ID)
	case member.Add:
		return s.client.Add(ctx, step.ID, step.Lists, "confirmed")
	case member.AddUnconfirmed:
		return s.client.Add(ctx, step.ID, step.Lists, "unconfirmed")
	default:
		return s.client.SetProfile(ctx, step.ID, profile)
	}
}
