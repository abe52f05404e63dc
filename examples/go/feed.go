package main

import (
	"context"
	"errors"
	"log"
	"time"

	"github.com/assent-mail/assent/client"
)

// followFeed hears of what happens outside this app, such as an unsubscribe.
func (a *app) followFeed(ctx context.Context) {
	var handled int64 // with a database, store it in the transaction that applies the event
	for {
		err := a.follow(ctx, &handled)
		log.Print("the feed: ", err)
		if errors.Is(err, client.ErrFeedPositionGone) {
			handled = 0 // events were missed, so start over
		} else {
			time.Sleep(5 * time.Second)
		}
	}
}

// follow ends only with an error.
func (a *app) follow(ctx context.Context, handled *int64) error {
	if *handled == 0 {
		if err := a.copyReaders(ctx); err != nil {
			return err
		}
	}
	for event, err := range a.assent.FollowEvents(ctx, *handled, time.Second) {
		if err != nil {
			return err
		}
		a.users.apply(event)
		*handled = event.Seq
	}
	return ctx.Err()
}

// copyReaders gets what is older than the feed. What changes meanwhile is in the feed.
func (a *app) copyReaders(ctx context.Context) error {
	var confirmed []*client.Subscriber
	for subscriber, err := range a.assent.Subscribers(ctx, "weekly", client.SubscriptionConfirmed) {
		if err != nil {
			return err
		}
		confirmed = append(confirmed, subscriber)
	}
	a.users.replaceReaders(confirmed)
	return nil
}
