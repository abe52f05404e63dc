package service

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// A trace is one word in the log for something withdrawn, which a restore must
// not bring back: assent1:KIND:SUBJECT:DETAIL:MICROSECONDS:SEAL. No log format
// escapes or splits it, and only this database's key can make its seal.
type trace struct {
	traced
	at time.Time
}

// traced is what a trace says, apart from when.
type traced struct {
	kind traceKind
	// subject is a fingerprint, or a key's ID.
	subject string
	// detail is the list, the cause or what was kept.
	detail string
}

type traceKind string

const (
	tracePrefix = "assent1:"

	traceOptOut      traceKind = "opt-out"
	traceSuppression traceKind = "suppression"
	traceErasure     traceKind = "erasure"
	traceUserErasure traceKind = "user-erasure"
	traceRevocation  traceKind = "revocation"
)

func (s *Service) wordOf(t trace) string {
	text := fmt.Sprintf("%s%s:%s:%s:%d", tracePrefix, t.kind, t.subject, t.detail, t.at.UnixMicro())
	return text + ":" + s.keys.Fingerprint("@trace "+text)
}

// logTrace goes past the logger's level, which a command sets high.
func (s *Service) logTrace(kind traceKind, subject, detail string, at time.Time) {
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "keep for a restore", 0)
	line.AddAttrs(slog.String("trace", s.wordOf(trace{traced{kind, subject, detail}, at})))
	_ = s.log.Handler().Handle(context.Background(), line) // as a logger does
}

// logTraces leaves out test runs, and imports, whose files can be imported again.
func (s *Service) logTraces(st *state) {
	if st.origin == fromImport {
		return
	}
	var keys map[uuid.UUID]string
	about := func(id uuid.UUID, kind traceKind, detail string) {
		if keys == nil {
			keys = make(map[uuid.UUID]string, len(st.Subscribers))
			for key, subscriber := range st.Subscribers {
				keys[subscriber.ID] = key
			}
		}
		if !isTestID(id) {
			s.logTrace(kind, s.keys.Fingerprint(keys[id]), detail, st.Now)
		}
	}
	for _, line := range st.Ledger {
		if line.Action == consent.OptOut {
			about(line.SubscriberID, traceOptOut, line.List)
		}
	}
	for _, event := range st.Events {
		// A second trace would have a later time, and could outweigh a lifting.
		if event.Type == store.SuppressionAdded && st.origin != fromLog {
			about(event.SubscriberID, traceSuppression, event.Detail)
		}
	}
	for _, kept := range st.newlyKept {
		s.logTrace(traceSuppression, kept.Fingerprint, string(kept.Cause), st.Now)
	}
	for _, erased := range st.Erase.Addresses {
		if erased.TestRun() == "" {
			s.logTrace(traceErasure, s.keys.Fingerprint(erased.Key), string(st.kept), st.Now)
		}
	}
	for _, user := range st.Erase.Users {
		if !isTestUser(user) {
			s.logTrace(traceUserErasure, s.userFingerprint(user), string(st.kept), st.Now)
		}
	}
}

// tracedKeys traces a revocation, which is stored outside any command's transaction.
type tracedKeys struct {
	store.Store
	service *Service
}

func (k tracedKeys) RevokeKey(ctx context.Context, id uuid.UUID, now time.Time) error {
	err := k.Store.RevokeKey(ctx, id, now)
	if err == nil {
		k.service.logTrace(traceRevocation, id.String(), "", now)
	}
	return err
}
