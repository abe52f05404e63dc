package optin

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Verifications proves the addresses of an application's users.
type Verifications struct{ *shared }

// VerificationRequest asks that an application's user prove an address.
type VerificationRequest struct {
	IdempotencyKey string
	UserID         string
	Email          string
	Locale         string
	ReturnURL      string
	// Mode is empty for the one in the settings.
	Mode    attempt.Mode
	Purpose attempt.Purpose
	// Subscribe is set where the user also ticked a newsletter's box.
	Subscribe *Checkbox
}

// Checkbox is a newsletter signup that is confirmed together with a verification.
type Checkbox struct {
	Lists                              []string
	FormVersion, FirstName, Source, IP string
	Replaces                           string
	Fields                             map[string]string
}

// Verify issues a verification and queues its mail. The same user, key and body
// get the same attempt again, as it is now, with replayed set and no second mail.
// If the context has a SQL request, that is deleted in the same transaction, unless it is refused.
func (s *Verifications) Verify(
	ctx context.Context, asked VerificationRequest,
) (_ *attempt.Attempt, replayed bool, err error) {
	request, err := s.check(ctx, asked)
	if err != nil {
		return nil, false, err
	}
	scope := txn.Join(s.attempts.mailingScope(request.Address), txn.User(request.UserID, request.IdempotencyKey))
	draft := s.attempts.newDraft()
	result, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (verified, error) {
		earlier := tx.AttemptsOfUser(request.UserID)
		for _, a := range earlier {
			if a.IdempotencyKey == request.IdempotencyKey {
				if refusal := a.CheckReplay(request.RequestDigest); refusal != nil {
					return verified{refusal: refusal}, nil
				}
				tx.DeleteRequests()
				return verified{attempt: *a, replayed: true}, nil
			}
		}
		pending, refusal := s.admit(tx, request.Address, earlier)
		if refusal != nil {
			return verified{refusal: refusal}, nil
		}
		tx.DeleteRequests()
		return verified{attempt: *s.open(tx, draft, request), pendingBefore: pending}, nil
	})
	switch policy := string(s.OnNewKey); {
	case err != nil:
		return nil, false, err
	case result.refusal != nil:
		s.Log.InfoContext(ctx, "verification refused",
			"address", s.Keys.Fingerprint(request.Address.Key), "policy", policy, "reason", result.refusal.Error())
		return nil, false, result.refusal
	case result.replayed:
		s.Log.InfoContext(ctx, "verification replayed", s.attempts.LogAttrs(&result.attempt))
	default:
		s.Log.InfoContext(ctx, "verification accepted",
			s.attempts.LogAttrs(&result.attempt), "policy", policy, "pending_before", result.pendingBefore)
	}
	return s.attempts.Refresh(&result.attempt), result.replayed, nil
}

// verified is the result of Verify's command. It holds the refusal, because those are logged and failures are not.
type verified struct {
	attempt       attempt.Attempt
	replayed      bool
	pendingBefore int
	refusal       error
}

// admit makes room for a new attempt and counts its mail, or says why there is none.
func (s *Verifications) admit(tx *txn.Tx, to address.Address, earlier []*attempt.Attempt) (pending int, refusal error) {
	if err := admitToTestRun(tx, to); err != nil {
		return 0, err
	}
	tally := s.tally(tx, to, attempt.Verification)
	cooldown := attempt.CooldownLeft(earlier, to.Key, s.VerificationCooldown, tx.Now)
	switch wait := tally.Wait(s.MailboxPerDay, tx.Now); {
	case s.subscribers.IsSuppressed(tx, to):
		return 0, ErrSuppressed
	case s.Blocked.Blocks(to):
		return 0, ErrBlocked
	case wait > 0:
		return 0, &MailboxLimitError{wait}
	case cooldown > 0:
		return 0, &CooldownError{cooldown}
	}
	pending, refusal = s.OnNewKey.MakeRoom(earlier, tx.Now)
	if refusal == nil {
		tally.Add(tx.Now)
	}
	return pending, refusal
}

func (s *Verifications) open(tx *txn.Tx, d *draft, request attempt.Request) *attempt.Attempt {
	if len(request.Lists) > 0 { // The mail does not ask about lists that the user has confirmed.
		tx.EnsureSubscriber(request.Address)
		request.Lists, _ = s.listsDue(tx, &request, 0)
	}
	a := issue(tx, d, attempt.Verification, request, s.VerificationLifetime)
	if len(a.Lists) > 0 {
		tx.Subscriber(a.Address.Key).OpenCheckbox(a, tx.Attempt, tx.Now)
	}
	chargeTestRun(tx, a)
	countRequest(tx, attempt.Verification, &request, "")
	return a
}

func (s *Verifications) check(ctx context.Context, asked VerificationRequest) (attempt.Request, error) {
	if asked.IdempotencyKey == "" {
		return attempt.Request{}, ErrKeyRequired
	}
	to, badEmail := parseReachable(ctx, asked.Email)
	err := cmp.Or(
		checkIdempotencyKey(asked.IdempotencyKey), input.CheckUserID(asked.UserID),
		badEmail, checkUserFitsAddress(asked.UserID, to),
		input.CheckText("locale", asked.Locale, input.MaxText), s.checkReturnURL(asked.ReturnURL))
	if err != nil {
		return attempt.Request{}, err
	}
	request := attempt.Request{
		Origin: attempt.FromApp, Address: to, Locale: s.Lists.ChooseLanguage(asked.Locale, "", s.Lists.File.Locale),
		UserID: asked.UserID, IdempotencyKey: asked.IdempotencyKey, KeyName: audit.AuthorOf(ctx).KeyName,
		ReturnURL: asked.ReturnURL, Mode: cmp.Or(asked.Mode, s.VerificationMode),
	}
	// None of the parts can hold a line break.
	parts := []string{to.Key, asked.Locale, asked.ReturnURL, string(asked.Mode)}
	if box := asked.Subscribe; box != nil {
		err = inCheckbox(s.signups.addSignup(ctx, &request, &Signup{
			FirstName: box.FirstName, Replaces: box.Replaces, Source: cmp.Or(strings.TrimSpace(box.Source), "verification"),
			Form: lists.Form{Lists: box.Lists, FormVersion: box.FormVersion}, Visitor: Visitor{IP: box.IP, Trust: APIClient},
			Fields: box.Fields,
		}))
		keys := strings.Join(slices.Sorted(slices.Values(box.Lists)), " ")
		parts = append(parts, keys, box.FormVersion, request.FirstName, box.Source)
		// These count only where they are given, so that a request from before they existed can still be retried.
		if box.Replaces != "" || request.Fields != "" {
			parts = append(parts, strings.TrimSpace(box.Replaces), string(request.Fields))
		}
	}
	if asked.Purpose == attempt.ForChangeEmail {
		request.Purpose, parts = asked.Purpose, append(parts, string(asked.Purpose))
	}
	request.RequestDigest = secret.Digest(strings.Join(parts, "\n"))
	return request, err
}

// inCheckbox renames a signup's field to its name in a verification request.
func inCheckbox(err error) error {
	bad, isField := errors.AsType[*input.FieldError](err)
	switch {
	case !isField:
		return err
	case bad.Field == "list":
		return input.Invalid("subscribe.lists", bad.Message)
	default:
		return input.Invalid("subscribe."+bad.Field, bad.Message)
	}
}

func checkIdempotencyKey(key string) error {
	return input.CheckText("Idempotency-Key", key, input.MaxText)
}

func (s *Verifications) checkReturnURL(returnURL string) error {
	if returnURL == "" {
		return nil
	}
	u, err := url.Parse(returnURL)
	if err != nil || u.User != nil || !s.mayReturnTo(strings.ToLower(u.Scheme+"://"+u.Host)) {
		return input.Invalid("return_url", "return_url must be an absolute URL on a site in allowed_origins.")
	}
	return input.CheckText("return_url", returnURL, input.MaxURL)
}

func (s *Verifications) mayReturnTo(origin string) bool {
	return origin == s.OwnOrigin || slices.Contains(s.Lists.Current().Publisher.AllowedOrigins, origin)
}

// ByID reads one verification.
func (s *Verifications) ByID(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	a, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	return s.attempts.Refresh(a), nil
}

// OfUser reads a user's attempts.
func (s *Verifications) OfUser(ctx context.Context, userID string, page store.Page) ([]*attempt.Attempt, error) {
	if err := cmp.Or(input.CheckUserID(userID), checkUserReachable(ctx, userID)); err != nil {
		return nil, err
	}
	found, err := s.Store.AttemptsOfUser(ctx, userID, page)
	for _, a := range found {
		s.attempts.Refresh(a)
	}
	return found, err
}
