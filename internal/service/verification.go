package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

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
func (s *Service) Verify(ctx context.Context, asked VerificationRequest) (_ *attempt.Attempt, replayed bool, err error) {
	request, err := s.checkVerification(ctx, asked)
	if err != nil {
		return nil, false, err
	}
	scope := s.mailingScope(request.Address)
	scope.Add(&store.Scope{Locks: []string{userLock(request.UserID)}, Users: []string{request.UserID}, IdempotencyKeys: []string{request.IdempotencyKey}})
	draft := s.newDraft()

	var result attempt.Attempt
	var refusal error
	var pending int
	err = s.commits.run(ctx, scope, func(st *state) {
		earlier := st.attemptsOfUser(request.UserID)
		for _, a := range earlier {
			if a.IdempotencyKey == request.IdempotencyKey {
				result, replayed, refusal = *a, true, a.CheckReplay(request.RequestDigest)
				return
			}
		}
		replayed = false
		if pending, refusal = s.admitVerification(st, &request, earlier); refusal == nil {
			result = *s.openVerification(st, draft, request)
		}
	})
	switch policy := string(s.settings.OnNewKey); {
	case err != nil:
		return nil, false, err
	case refusal != nil:
		s.log.InfoContext(ctx, "verification refused", "address", s.keys.Fingerprint(request.Address.Key), "policy", policy, "reason", refusal.Error())
		return nil, false, refusal
	case replayed:
		s.log.InfoContext(ctx, "verification replayed", s.about(&result))
	default:
		s.log.InfoContext(ctx, "verification accepted", s.about(&result), "policy", policy, "pending_before", pending)
	}
	return s.present(&result), replayed, nil
}

// admitVerification makes room for a new attempt and counts its mail, or says why there is none.
func (s *Service) admitVerification(st *state, request *attempt.Request, earlier []*attempt.Attempt) (pending int, refusal error) {
	to := request.Address
	tally, run := st.tally(to, attempt.Verification), st.testRunOf(to)
	if run != nil {
		refusal = run.admit(to, st.Now)
	}
	switch wait := tally.Wait(s.settings.MailboxPerDay, st.Now); {
	case refusal != nil:
	case s.isSuppressed(st, to):
		refusal = ErrSuppressed
	case s.settings.Blocked.Blocks(to):
		refusal = ErrBlocked
	case wait > 0:
		refusal = &MailboxLimitError{wait}
	default:
		if pending, refusal = s.settings.OnNewKey.MakeRoom(earlier, st.Now); refusal == nil {
			tally.Add(st.Now)
		}
	}
	return pending, refusal
}

func (s *Service) openVerification(st *state, d *draft, request attempt.Request) *attempt.Attempt {
	if len(request.Lists) > 0 { // those that the user has already are not asked about again
		request.Lists, _ = st.ensureSubscriber(request.Address).Due(request.Lists, 0, st.Now)
	}
	a := st.issue(d, attempt.Verification, request, s.settings.VerificationLifetime)
	if len(a.Lists) > 0 {
		st.Subscribers[a.Address.Key].OpenCheckbox(a, st.Attempts, st.Now)
	}
	if run := st.testRunOf(a.Address); run != nil {
		run.spend(a)
	}
	st.countRequest(attempt.Verification, &request, "")
	return a
}

func (s *Service) checkVerification(ctx context.Context, asked VerificationRequest) (attempt.Request, error) {
	if asked.IdempotencyKey == "" {
		return attempt.Request{}, ErrKeyRequired
	}
	to, err := parseReachable(ctx, asked.Email)
	if err := cmp.Or(checkIdempotencyKey(asked.IdempotencyKey), checkUserID(asked.UserID), err, checkTestUser(asked.UserID, to),
		checkText("locale", asked.Locale, maxText), s.checkReturnURL(asked.ReturnURL)); err != nil {
		return attempt.Request{}, err
	}
	request := attempt.Request{
		Address: to, Locale: s.chooseLanguage(asked.Locale, "", s.settings.Locale), UserID: asked.UserID, IdempotencyKey: asked.IdempotencyKey,
		ReturnURL: asked.ReturnURL, Mode: cmp.Or(asked.Mode, s.settings.VerificationMode),
	}
	// None of the parts can hold a line break.
	parts := []string{to.Key, asked.Locale, asked.ReturnURL, string(asked.Mode)}
	if box := asked.Subscribe; box != nil {
		request.RequestIP = s.evidence(box.IP)
		err = inCheckbox(s.addSignup(ctx, &request, Form{Lists: box.Lists, FormVersion: box.FormVersion}, box.FirstName, cmp.Or(strings.TrimSpace(box.Source), "verification")))
		parts = append(parts, strings.Join(slices.Sorted(slices.Values(box.Lists)), " "), box.FormVersion, request.FirstName, box.Source)
	}
	request.RequestDigest = secret.Digest(strings.Join(parts, "\n"))
	return request, err
}

// inCheckbox names a signup's field as a verification has it.
func inCheckbox(err error) error {
	bad, isField := errors.AsType[*FieldError](err)
	switch {
	case !isField:
		return err
	case bad.Field == "list":
		return &FieldError{"subscribe.lists", bad.Message}
	default:
		return &FieldError{"subscribe." + bad.Field, bad.Message}
	}
}

func checkIdempotencyKey(key string) error { return checkText("Idempotency-Key", key, maxText) }
