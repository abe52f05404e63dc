package resend

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// request makes one request for each contact that the step names, or for each spelling that it may have.
func request(ctx context.Context, turn *resend.Turn, step *contact.Step) (contact.Result, *outbox.Failure) {
	var result contact.Result
	for i, ref := range step.Refs {
		one, failure := requestFor(ctx, turn, step, ref)
		if failure != nil {
			// What has been written to the others is not undone by this refusal.
			failure.OutcomeUnknown = failure.OutcomeUnknown || result.Found
			return result, failure
		}
		if i == 0 || !step.IsByID() && one.Found {
			result = one
		}
	}
	return result, nil
}

func requestFor(
	ctx context.Context, turn *resend.Turn, step *contact.Step, ref string,
) (result contact.Result, failure *outbox.Failure) {
	switch step.Action {
	case contact.Read:
		var found *resend.Contact
		found, failure = turn.Contact(ctx, ref)
		if found != nil {
			result = contact.Result{
				Found: true, ContactID: found.ID, FirstName: found.FirstName, Flagged: found.Unsubscribed,
			}
		}
	case contact.ReadTopics:
		result.OptedIn, result.Found, failure = turn.ContactTopics(ctx, ref)
	case contact.Create:
		wanted := resend.NewContact{Email: ref, FirstName: step.FirstName, Segments: step.Segments}
		result.Found = true
		result.ContactID, failure = turn.CreateContact(ctx, wanted)
	case contact.SetFlag, contact.LiftFlag:
		result.Found, failure = turn.SetUnsubscribed(ctx, ref, step.Action == contact.SetFlag)
	case contact.SetName:
		result.Found, failure = turn.SetFirstName(ctx, ref, step.FirstName)
	case contact.SetFields:
		result.Found, failure = turn.SetProperties(ctx, ref, step.Fields.Map())
	case contact.JoinTopics, contact.LeaveTopics:
		result.Found, failure = turn.SetTopics(ctx, ref, all(step.Topics, step.Action == contact.JoinTopics))
	case contact.LeaveOtherTopics:
		result.Found, failure = leaveOtherTopics(ctx, turn, ref, step.Topics)
	case contact.JoinSegment:
		result.Found, failure = turn.AddToSegment(ctx, ref, step.Segments[0])
	case contact.LeaveSegment, contact.LeaveOtherSegment, contact.Withhold:
		result.Found, failure = true, turn.RemoveFromSegment(ctx, ref, step.Segments[0])
	case contact.Done, contact.Wait, contact.Blocked, contact.Unclear, contact.WaitForBulk:
	}
	return result, failure
}

// leaveOtherTopics asks for the team's topics, since a contact's own may leave out those that it gets by default.
func leaveOtherTopics(ctx context.Context, turn *resend.Turn, ref string, kept []string) (bool, *outbox.Failure) {
	topics, failure := turn.Topics(ctx)
	var others []string
	for _, topic := range topics {
		if !slices.Contains(kept, topic.ID) {
			others = append(others, topic.ID)
		}
	}
	if failure != nil || len(others) == 0 {
		return true, failure
	}
	return turn.SetTopics(ctx, ref, all(others, false))
}

func all(topics []string, optedIn bool) map[string]bool {
	choices := make(map[string]bool, len(topics))
	for _, topic := range topics {
		choices[topic] = optedIn
	}
	return choices
}
