package smoke

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent-mail/assent/client"
)

// verification is an application and its user.
type verification struct {
	*Test
	created *client.Verification
	mail    *client.Mail
}

func (v *verification) steps() []step {
	return []step{
		{"create", v.create}, {"replay", v.replay}, {"mail", v.readMail},
		{"consume", v.consume}, {"second consume", v.consumeAgain},
	}
}

func (v *verification) request() client.VerificationRequest {
	return client.VerificationRequest{IdempotencyKey: v.run.ID, UserID: v.run.UserID("user"), Email: v.run.Email("user")}
}

func (v *verification) create(ctx context.Context) (_ string, err error) {
	if v.created, err = v.api.CreateVerification(ctx, v.request()); err != nil {
		return "", err
	}
	return "in the mode " + string(v.created.Mode), nil
}

func (v *verification) replay(ctx context.Context) (string, error) {
	again, err := v.api.CreateVerification(ctx, v.request())
	switch {
	case err != nil:
	case again.ID != v.created.ID:
		err = errors.New("the same Idempotency-Key made a second verification")
	case !again.Replayed:
		err = errors.New("the answer lacks Idempotent-Replayed: true")
	}
	return "", err
}

func (v *verification) readMail(ctx context.Context) (_ string, err error) {
	v.mail, err = v.waitForMail(ctx, v.request().Email)
	if err == nil && v.mail.MessageID != v.created.MessageID {
		err = errors.New("the mail is not the one that the verification names")
	}
	return "", err
}

// answer takes the token out of the link, as the application at link_url would, and never opens it.
func (v *verification) answer(ctx context.Context) (*client.Verification, error) {
	switch v.created.Mode {
	case client.ModeCode:
		return v.api.ConsumeCode(ctx, v.created.ID, client.Answer{Code: v.mail.Code})
	case client.ModeLinkAndCode:
		return v.api.ConsumeToken(ctx, client.Answer{Token: v.mail.Token(), Code: v.mail.Code})
	default:
		return v.api.ConsumeToken(ctx, client.Answer{Token: v.mail.Token()})
	}
}

func (v *verification) consume(ctx context.Context) (string, error) {
	consumed, err := v.answer(ctx)
	if err == nil && (consumed.ID != v.created.ID || consumed.Status != client.VerificationConsumed) {
		err = fmt.Errorf("the answer is not this verification, consumed, but one that is %q", consumed.Status)
	}
	return "", err
}

func (v *verification) consumeAgain(ctx context.Context) (string, error) {
	switch _, err := v.answer(ctx); {
	case err == nil:
		return "", errors.New("it was not refused")
	case errors.Is(err, client.ErrAlreadyConsumed):
		return "refused, as it must be", nil
	default:
		return "", err
	}
}
