package optin

import (
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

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
}

func (s *Attempts) NewDraft() *draft {
	id, token, code := store.NewID(), secret.NewToken(), secret.NewCode()
	return &draft{
		id: id, token: token, code: code,
		credentials: attempt.Credentials{TokenDigest: secret.Digest(token), CodeDigest: s.Keys.CodeDigest(id, code)},
		mail:        attempt.Mail{EventID: store.NewID(), MessageID: store.NewID()},
		payload:     s.Keys.Seal(txn.PayloadPurpose(id), []byte(token+" "+code)),
	}
}

func (s *Attempts) OpenPayload(job *store.Job) (token, code string, err error) {
	plain, err := s.Keys.Open(txn.PayloadPurpose(job.SubjectID), job.Payload)
	token, code, _ = strings.Cut(string(plain), " ")
	return token, code, err
}

// issue adds an attempt and the job that mails it, so that they commit together.
func issue(tx *txn.Tx, d *draft, flow attempt.Flow, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	a := attempt.Issue(d.id, flow, request, d.credentials, d.mail, lifetime, tx.Now)
	kind := store.MailJob
	if a.Address.TestRun() != "" {
		kind = store.TestMailJob
	}
	job := &store.Job{
		ID: a.Mail.EventID, Kind: kind, SubjectID: a.ID, Payload: d.payload,
		CreatedAt: a.RequestedAt, State: store.Ready, RunAt: a.RequestedAt,
	}
	tx.AddAttempt(&txn.Mail{Job: job, Attempt: a, Token: d.token, Code: d.code})
	return a
}

// LogAttrs is all that a log may say of an attempt.
func (s *Attempts) LogAttrs(a *attempt.Attempt) slog.Attr {
	return slog.GroupAttrs("",
		slog.String("attempt_id", a.ID.String()),
		slog.String("event_id", a.Mail.EventID.String()),
		slog.String("message_id", a.Mail.MessageID.String()),
		slog.String("address", s.Keys.Fingerprint(a.Address.Key)))
}
