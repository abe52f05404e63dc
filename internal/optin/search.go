package optin

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
)

// Search is a choice of subscribers as the API, the console and the command line take it. Every field is optional.
type Search struct {
	// Text is a part of an address or of a first name.
	Text                                string
	List, Status, Source, PolicyVersion string
	// Since and Until are days in UTC, which both count, or times in RFC 3339, of which Until does not.
	Since, Until string
	// Suppressed is "true" or "false".
	Suppressed string
}

// Filter checks a search. A mistake is an input.FieldError with the API's name for the field.
func (s *Subscribers) Filter(search Search) (filter store.SubscriberFilter, err error) {
	filter.Text, filter.List, filter.Status = strings.TrimSpace(search.Text), search.List, consent.Status(search.Status)
	filter.Source, filter.PolicyVersion = strings.TrimSpace(search.Source), strings.TrimSpace(search.PolicyVersion)
	var badList, badStatus, badSince, badUntil, badSuppressed error
	if search.List != "" {
		badList = s.Lists.Check(search.List)
	}
	switch filter.Status {
	case "", consent.Confirmed, consent.Pending, consent.Unsubscribed:
	default:
		badStatus = input.Invalid("status", "status must be confirmed, pending or unsubscribed.")
	}
	filter.Since, _, badSince = parsePeriod("since", search.Since)
	_, filter.Before, badUntil = parsePeriod("until", search.Until)
	if badUntil == nil && search.Until != "" && !filter.Before.After(filter.Since) {
		badUntil = input.Invalid("until", "until must be later than since, or the same day.")
	}
	if search.Suppressed != "" {
		suppressed, err := strconv.ParseBool(search.Suppressed)
		if err != nil {
			badSuppressed = input.Invalid("suppressed", "suppressed must be true or false.")
		}
		filter.Suppressed = &suppressed
	}
	return filter, cmp.Or(input.CheckText("q", filter.Text, input.MaxText), badList, badStatus,
		input.CheckText("source", filter.Source, input.MaxText),
		input.CheckText("policy_version", filter.PolicyVersion, input.MaxText), badSince, badUntil, badSuppressed)
}

// parsePeriod returns where a day starts and ends. A time does both at once.
func parsePeriod(field, text string) (start, end time.Time, err error) {
	if text == "" {
		return start, end, nil
	}
	length := 24 * time.Hour
	start, err = time.Parse(time.DateOnly, text)
	if err != nil {
		length = 0
		start, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return start, end, input.Invalid(field, field+" must be a day such as 2026-09-30, or a time such as 2026-09-30T12:00:00Z.")
	}
	return start.UTC(), start.UTC().Add(length), nil
}

// ByIDs leaves out those that it does not find.
func (s *Subscribers) ByIDs(ctx context.Context, ids []uuid.UUID) ([]*consent.Subscriber, error) {
	return s.Store.SubscribersByID(ctx, ids)
}

// Listed is a subscriber in a listing, with the subscriptions that the entry is about.
type Listed struct {
	*consent.Subscriber
	Shown []*consent.Subscription
}

// Browse returns a page of readers for the operator, and the place to go on from, which is zero after the last page.
//
// There is an entry for each subscription, with the latest change of status first. A search for a text or for the
// suppressed has one for each subscriber instead, newest first, so that it also finds those who are on no list.
func (s *Subscribers) Browse(
	ctx context.Context, filter store.SubscriberFilter, after store.ListedSubscription, limit int,
) (page []Listed, next store.ListedSubscription, _ error) {
	if filter.Text != "" || filter.Suppressed != nil && *filter.Suppressed {
		return s.browseSubscribers(ctx, filter, after.SubscriberID, limit)
	}
	places, err := s.Store.LatestSubscriptions(ctx, filter, after, limit+1)
	if err != nil {
		return nil, next, err
	}
	if len(places) > limit {
		places, next = places[:limit], places[limit-1]
	}
	ids := make([]uuid.UUID, len(places))
	for i, place := range places {
		ids[i] = place.SubscriberID
	}
	found, err := s.Store.SubscribersByID(ctx, ids)
	for _, place := range places {
		for _, subscriber := range found { // One who has been erased meanwhile is left out.
			if subscriber.ID == place.SubscriberID {
				page = append(page, listedOn(subscriber, place.List))
			}
		}
	}
	return page, next, err
}

func (s *Subscribers) browseSubscribers(
	ctx context.Context, filter store.SubscriberFilter, after uuid.UUID, limit int,
) (page []Listed, next store.ListedSubscription, _ error) {
	filter.NewestFirst = true
	found, err := s.Store.Subscribers(ctx, filter, store.Page{After: after, Limit: limit + 1})
	if len(found) > limit {
		found, next.SubscriberID = found[:limit], found[limit-1].ID
	}
	for _, subscriber := range found {
		page = append(page, listedOn(subscriber, filter.List))
	}
	return page, next, err
}

// listedOn shows all subscriptions if the list is empty.
func listedOn(subscriber *consent.Subscriber, list string) Listed {
	if held := subscriber.Subscription(list); held != nil {
		return Listed{subscriber, []*consent.Subscription{held}}
	}
	return Listed{subscriber, subscriber.Subscriptions}
}
