package optin

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/sandbox"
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
	Mode attempt.Mode
	// Subscribe is set where the user also ticked a newsletter's box.
	Subscribe *Checkbox
}

// Checkbox is a newsletter signup that rides on a verification.
type Checkbox struct {
	Lists                              []string
	FormVersion, FirstName, Source, IP string
}

// Verify issues a verification and queues its mail. The same user, key and body
// get the same attempt again, as it is now, with replayed set and no second mail.
func (s *Verifications) Verify(ctx context.Context, asked VerificationRequest) (_ *attempt.Attempt, replayed bool, err error) {
	request, err := s.checkVerification(ctx, asked)
	if err != nil {
		return nil, false, err
	}
	scope := s.attempts.mailingScope(request.Address)
	scope.Add(txn.User(request.UserID, request.IdempotencyKey))
	draft := s.attempts.NewDraft()

	var result attempt.Attempt
	var refusal error
	var pending int
	err = s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		earlier := tx.AttemptsOfUser(request.UserID)
		for _, a := range earlier {
			if a.IdempotencyKey == request.IdempotencyKey {
				result, replayed, refusal = *a, true, a.CheckReplay(request.RequestDigest)
				return
			}
		}
		replayed = false
		if pending, refusal = s.admitVerification(tx, &request, earlier); refusal == nil {
			result = *s.openVerification(tx, draft, request)
		}
	})
	switch policy := string(s.OnNewKey); {
	case err != nil:
		return nil, false, err
	case refusal != nil:
		s.Log.InfoContext(ctx, "verification refused", "address", s.Keys.Fingerprint(request.Address.Key), "policy", policy, "reason", refusal.Error())
		return nil, false, refusal
	case replayed:
		s.Log.InfoContext(ctx, "verification replayed", s.attempts.LogAttrs(&result))
	default:
		s.Log.InfoContext(ctx, "verification accepted", s.attempts.LogAttrs(&result), "policy", policy, "pending_before", pending)
	}
	return s.attempts.Refresh(&result), replayed, nil
}

// admitVerification makes room for a new attempt and counts its mail, or says why there is none.
func (s *Verifications) admitVerification(tx *txn.Tx, request *attempt.Request, earlier []*attempt.Attempt) (pending int, refusal error) {
	to := request.Address
	tally, run := s.tally(tx, to, attempt.Verification), sandbox.TestRunOf(tx, to)
	if run != nil {
		refusal = run.Admit(to, tx.Now)
	}
	switch wait := tally.Wait(s.MailboxPerDay, tx.Now); {
	case refusal != nil:
	case s.subscribers.IsSuppressed(tx, to):
		refusal = ErrSuppressed
	case s.Blocked.Blocks(to):
		refusal = ErrBlocked
	case wait > 0:
		refusal = &MailboxLimitError{wait}
	default:
		if pending, refusal = s.OnNewKey.MakeRoom(earlier, tx.Now); refusal == nil {
			tally.Add(tx.Now)
		}
	}
	return pending, refusal
}

func (s *Verifications) openVerification(tx *txn.Tx, d *draft, request attempt.Request) *attempt.Attempt {
	if len(request.Lists) > 0 { // those that the user has already are not asked about again
		request.Lists, _ = tx.EnsureSubscriber(request.Address).Due(request.Lists, 0, tx.Now)
	}
	a := issue(tx, d, attempt.Verification, request, s.VerificationLifetime)
	if len(a.Lists) > 0 {
		tx.Subscriber(a.Address.Key).OpenCheckbox(a, tx.Attempt, tx.Now)
	}
	if run := sandbox.TestRunOf(tx, a.Address); run != nil {
		run.Spend(a)
	}
	countRequest(tx, attempt.Verification, &request, "")
	return a
}

func (s *Verifications) checkVerification(ctx context.Context, asked VerificationRequest) (attempt.Request, error) {
	if asked.IdempotencyKey == "" {
		return attempt.Request{}, ErrKeyRequired
	}
	to, err := sandbox.ParseReachable(ctx, asked.Email)
	if err := cmp.Or(checkIdempotencyKey(asked.IdempotencyKey), input.CheckUserID(asked.UserID), err, sandbox.CheckTestUser(asked.UserID, to),
		input.CheckText("locale", asked.Locale, input.MaxText), s.checkReturnURL(asked.ReturnURL)); err != nil {
		return attempt.Request{}, err
	}
	request := attempt.Request{
		Address: to, Locale: s.Lists.ChooseLanguage(asked.Locale, "", s.Lists.Locale), UserID: asked.UserID, IdempotencyKey: asked.IdempotencyKey,
		ReturnURL: asked.ReturnURL, Mode: cmp.Or(asked.Mode, s.VerificationMode),
	}
	// None of the parts can hold a line break.
	parts := []string{to.Key, asked.Locale, asked.ReturnURL, string(asked.Mode)}
	if box := asked.Subscribe; box != nil {
		request.RequestIP = s.evidence(box.IP)
		err = inCheckbox(s.signups.addSignup(ctx, &request, lists.Form{Lists: box.Lists, FormVersion: box.FormVersion}, box.FirstName, cmp.Or(strings.TrimSpace(box.Source), "verification")))
		parts = append(parts, strings.Join(slices.Sorted(slices.Values(box.Lists)), " "), box.FormVersion, request.FirstName, box.Source)
	}
	request.RequestDigest = secret.Digest(strings.Join(parts, "\n"))
	return request, err
}

// inCheckbox names a signup's field as a verification has it.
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
	if err != nil || u.User != nil || !slices.Contains(s.ReturnOrigins, strings.ToLower(u.Scheme+"://"+u.Host)) {
		return input.Invalid("return_url", "return_url must be an absolute URL on a site in allowed_origins.")
	}
	return input.CheckText("return_url", returnURL, input.MaxURL)
}

// ByID reads one attempt of that flow.
func (s *Verifications) ByID(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	a, err := s.attempts.byID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	return s.attempts.Refresh(a), nil
}

// OfUser reads a user's attempts.
func (s *Verifications) OfUser(ctx context.Context, userID string, page store.Page) ([]*attempt.Attempt, error) {
	if err := input.CheckUserID(userID); err != nil {
		return nil, err
	}
	if sandbox.IsConfined(ctx) && !sandbox.IsTestUser(userID) {
		return nil, sandbox.ErrOutsideTestRun
	}
	found, err := s.Store.AttemptsOfUser(ctx, userID, page)
	for _, a := range found {
		s.attempts.Refresh(a)
	}
	return found, err
}
