package sandbox

import (
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Hide is the first hook. It takes the records of test runs out of the changes, so that
// they reach neither the feed, the statistics, a provider, a welcome mail nor the recovery log.
func Hide(c *txn.Changes) {
	isTest := func(a address.Address) bool { return a.TestRun() != "" }
	c.Attempts = slices.DeleteFunc(c.Attempts, func(a txn.AttemptChange) bool { return isTest(a.Address) })
	c.Subscribers = slices.DeleteFunc(c.Subscribers, func(s txn.SubscriberChange) bool { return store.IsTestID(s.ID) })
	c.Ledger = slices.DeleteFunc(c.Ledger, func(line consent.Event) bool { return store.IsTestID(line.SubscriberID) })
	c.Events = slices.DeleteFunc(c.Events, func(event store.Event) bool { return store.IsTestID(event.SubscriberID) })
	c.ErasedAddresses = slices.DeleteFunc(c.ErasedAddresses, isTest)
	c.Refused = slices.DeleteFunc(c.Refused, func(r *store.Request) bool { return IsTestUser(r.UserID) })
	c.ErasedUsers = slices.DeleteFunc(c.ErasedUsers, IsTestUser)
}
