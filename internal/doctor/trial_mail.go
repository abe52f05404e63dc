package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

const trialText = "This is a trial by assent doctor. There is nothing to do."

// request is a send to some of Resend's test addresses, by their roles.
func (t *trial) request(roles ...string) (resend.Request, error) {
	if !t.resendCarriesMail() {
		return resend.Request{}, skipped("Resend does not carry Assent's mail.")
	}
	var messages []*mail.Message
	for _, role := range roles {
		messages = append(messages, &mail.Message{
			ID: uuid.NewString(), From: t.Config.From, To: t.address(role), Subject: t.label, Text: trialText,
		})
	}
	body, err := resend.Encode(messages)
	return resend.Request{Key: "doctor/" + messages[0].ID, Body: body, Count: len(messages)}, err
}

func (t *trial) send(ctx context.Context, request resend.Request) ([]string, error) {
	ids, failure := withRetries(ctx, t.Doctor, func(ctx context.Context) ([]string, *outbox.Failure) {
		return t.Resend.Send(ctx, request)
	})
	switch {
	case failure != nil && failure.Verdict == outbox.Paused: // It is a quota or the domain, which other checks explain.
		return nil, skipped(failure.Reason + ".")
	case failure != nil:
		return nil, failure
	case ids == nil:
		return nil, errors.New("the answer lacks a mail's ID")
	}
	return ids, nil
}

func (t *trial) repeatMail(ctx context.Context) error {
	request, err := t.request("delivered")
	if err != nil {
		return err
	}
	first, err := t.send(ctx, request)
	if err != nil {
		return err
	}
	second, err := t.send(ctx, request)
	if err == nil && !slices.Equal(first, second) {
		return errors.New("the repeat was taken for a new mail")
	}
	return err
}

func (t *trial) sendBatch(ctx context.Context) error {
	request, err := t.request("bounced", "complained")
	if err != nil {
		return err
	}
	ids, err := t.send(ctx, request)
	if err != nil {
		return err
	}
	t.expectWhenever(resend.EmailBounced, t.address("bounced"), func(e *resend.Event) bool {
		return e.Permanent && e.EmailID == ids[0] && e.MessageID != ""
	})
	t.expectWhenever(resend.EmailComplained, t.address("complained"), func(e *resend.Event) bool { return e.EmailID == ids[1] })
	return nil
}

func (t *trial) changeSuppression(ctx context.Context) error {
	email := t.importedAddress()
	var id string
	if err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
		id, failure = turn.AddSuppression(ctx, email)
		return failure
	}); err != nil {
		return err
	}
	isOurs := func(e *resend.Event) bool { return e.SuppressionID == id }
	t.expect(resend.SuppressionAdded, email, isOurs)
	shows := func(there bool) func(context.Context, *resend.Turn) (bool, *outbox.Failure) {
		return func(ctx context.Context, turn *resend.Turn) (bool, *outbox.Failure) {
			entry, failure := turn.Suppression(ctx, email)
			if failure != nil {
				return false, failure
			}
			listed, _, failure := turn.Suppressions(ctx, "")
			isListed := slices.ContainsFunc(listed, func(s resend.Suppression) bool { return s.ID == id })
			return (entry != nil) == there && isListed == there, failure
		}
	}
	if err := t.await(ctx, time.Now().Add(slowPatience), "the new entry", shows(true)); err != nil {
		return err
	}
	if err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) *outbox.Failure {
		return turn.RemoveSuppression(ctx, id)
	}); err != nil {
		return err
	}
	t.expect(resend.SuppressionRemoved, email, isOurs)
	return t.await(ctx, time.Now().Add(slowPatience), "the entry's removal", shows(false))
}
