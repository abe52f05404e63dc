package optin

import (
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// draft is the part of a new attempt that depends on nothing stored. It is made
// before the transaction, which stays short, and whether or not it will be used,
// so that every request costs the same.
type draft struct {
	id          uuid.UUID
	credentials attempt.Credentials
	mail        attempt.Mail
	token, code string
	payload     []byte
	replaces    uuid.UUID
}

func (s *Attempts) newDraft() *draft {
	id, token, code := store.NewID(), secret.NewToken(), secret.NewCode()
	return &draft{
		id: id, token: token, code: code,
		credentials: attempt.Credentials{TokenDigest: secret.Digest(token), CodeDigest: s.Keys.CodeDigest(id, code)},
		mail:        attempt.Mail{EventID: store.NewID(), MessageID: store.NewID()},
		payload:     s.Keys.Seal(txn.PayloadPurpose(id), []byte(token+" "+code)),
	}
}

// OpenPayload decrypts the secrets that a mail job is to send.
func (s *Attempts) OpenPayload(job *store.Job) (token, code string, err error) {
	plain, err := s.Keys.Open(txn.PayloadPurpose(job.SubjectID), job.Payload)
	token, code, _ = strings.Cut(string(plain), " ")
	return token, code, err
}

// issue adds an attempt and the job that mails it, so that they commit together.
func issue(tx *txn.Tx, d *draft, flow attempt.Flow, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	a := attempt.Issue(d.id, flow, request, d.credentials, d.mail, lifetime, tx.Now)
	job := &store.Job{
		ID: a.Mail.EventID, Kind: mailJobKind(a.Address), SubjectID: a.ID, Payload: d.payload,
		CreatedAt: a.RequestedAt, State: store.Ready, RunAt: a.RequestedAt,
	}
	if a.Origin.IsUnasked() { // Nobody has been waiting for it since the request.
		job.CreatedAt, job.RunAt = tx.Now, tx.Now
	}
	if a.Origin == attempt.FromInvitation {
		job.Kind = store.InvitationJob
	}
	tx.AddAttempt(&txn.Mail{Job: job, Attempt: a, Token: d.token, Code: d.code, Replaces: d.replaces})
	return a
}

// openSignup issues a signup's attempt, and ends those that share a list with it.
func openSignup(tx *txn.Tx, d *draft, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	request.Reconfirms = tx.Subscriber(request.Address.Key).HasConfirmedAll(request.Lists)
	a := issue(tx, d, attempt.Newsletter, request, lifetime)
	tx.EndSignups(tx.Subscriber(a.Address.Key).Open(a), attempt.Replaced)
	return a
}

// Reissue gives a signup whose mail has not gone a new link and a new mail. The lists must be among those that
// are consent.Subscriber.StillOpen, because the reader may have confirmed or left the others while the mail waited.
func (s *Attempts) Reissue(tx *txn.Tx, old *attempt.Attempt, lists []attempt.Wording) {
	request := old.Request
	request.Lists = lists
	if !request.Origin.IsUnasked() {
		request.Origin = attempt.FromReissue
	}
	s.replace(tx, old, request)
}

func (s *Attempts) replace(tx *txn.Tx, old *attempt.Attempt, request attempt.Request) *attempt.Attempt {
	d := s.newDraft()
	d.replaces = old.ID
	return openSignup(tx, d, request, old.Lifetime())
}

// LogAttrs is all that a log may say of an attempt.
func (s *Attempts) LogAttrs(a *attempt.Attempt) slog.Attr {
	return slog.GroupAttrs("",
		slog.String("attempt_id", a.ID.String()),
		slog.String("event_id", a.Mail.EventID.String()),
		slog.String("message_id", a.Mail.MessageID.String()),
		slog.String("address", s.Keys.Fingerprint(a.Address.Key)))
}

// mailingScope covers what it takes to decide on a new mail to the address.
func (s *Attempts) mailingScope(a address.Address) txn.Scope {
	scope := txn.Join(txn.Subscriber(a), txn.Suppressions(s.Keys.Fingerprint(a.Key)), storingScope(a))
	if s.MailboxPerDay > 0 {
		scope.Add(txn.Tally(a))
	}
	return scope
}

// OwnerScope covers the attempts, and the subscriber and the user that each may have.
func (s *Attempts) OwnerScope(attempts ...*attempt.Attempt) txn.Scope {
	scope := txn.Attempts(attempts...)
	for _, a := range attempts {
		if len(a.Lists) > 0 {
			scope.Add(txn.Consent(a.Address))
		}
		if a.Flow == attempt.Verification {
			scope.Add(txn.User(a.UserID))
		}
	}
	return scope
}

// tally counts a mailbox's mails. Without a daily cap nothing is loaded, and the count is thrown away.
func (s *shared) tally(tx *txn.Tx, to address.Address, flow attempt.Flow) *attempt.Tally {
	if s.MailboxPerDay == 0 {
		return &attempt.Tally{}
	}
	return tx.Tally(to, flow)
}
