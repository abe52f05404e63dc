package service

import (
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// MailJob sends one attempt's mail. Its payload is the token and the code, sealed.
const MailJob store.JobKind = "mail"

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

func (s *Service) newDraft() *draft {
	id, token, code := newID(), secret.NewToken(), secret.NewCode()
	return &draft{
		id: id, token: token, code: code,
		credentials: attempt.Credentials{TokenDigest: secret.Digest(token), CodeDigest: s.keys.CodeDigest(id, code)},
		mail:        attempt.Mail{EventID: newID(), MessageID: newID()},
		payload:     s.keys.Seal(payloadPurpose(id), []byte(token+" "+code)),
	}
}

func (s *Service) openPayload(job *store.Job) (token, code string, err error) {
	plain, err := s.keys.Open(payloadPurpose(job.SubjectID), job.Payload)
	token, code, _ = strings.Cut(string(plain), " ")
	return token, code, err
}

func payloadPurpose(subject uuid.UUID) string { return "payload " + subject.String() }

// issue adds an attempt and the job that mails it, so that they commit together.
func (st *state) issue(d *draft, flow attempt.Flow, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	a := attempt.Issue(d.id, flow, request, d.credentials, d.mail, lifetime, st.Now)
	st.Attempts[a.ID] = a
	kind := MailJob
	if a.Address.TestRun() != "" {
		kind = TestMailJob
	}
	st.queue(&store.Job{
		ID: a.Mail.EventID, Kind: kind, SubjectID: a.ID, Payload: d.payload,
		CreatedAt: a.RequestedAt, State: store.Ready, RunAt: a.RequestedAt,
	})
	// One that is issued anew goes by the outbox, which checks again whether it is blocked.
	if a.RequestedAt.Equal(st.Now) {
		st.issued = append(st.issued, &DueMail{st.Jobs[a.Mail.EventID], a, d.token, d.code})
	}
	return a
}

// about is all that a log may say of an attempt.
func (s *Service) about(a *attempt.Attempt) slog.Attr {
	return slog.GroupAttrs("",
		slog.String("attempt_id", a.ID.String()),
		slog.String("event_id", a.Mail.EventID.String()),
		slog.String("message_id", a.Mail.MessageID.String()),
		slog.String("address", s.keys.Fingerprint(a.Address.Key)))
}
