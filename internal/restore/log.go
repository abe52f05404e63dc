package restore

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// RecoveryLog writes to the log what a restore must not bring back, and reads it from there.
type RecoveryLog struct {
	Keys *secret.Keys
	Log  *slog.Logger
	// File, if it is set before the first command, gets each record too.
	File LogFile
}

// LogFile keeps records beside the backups, where a restore finds them.
type LogFile interface {
	// Append returns once the records are on disk. If that fails, it keeps them for Flush.
	Append(records ...string)
	Flush() error
}

// A record stands in the log for something that was withdrawn, and that a restore must not bring back.
// It is written as assent1:KIND:SUBJECT:DETAIL:MICROSECONDS:SEAL, which no log format escapes or splits.
// Only this database's key can make the seal.
type record struct {
	recordKey
	at time.Time
}

// recordKey is a record without its time.
type recordKey struct {
	kind recordKind
	// subject is a fingerprint, or a key's ID.
	subject string
	// detail is the list, the cause or what was kept.
	detail string
}

type recordKind string

const (
	recordPrefix = "assent1:"

	optOutRecord      recordKind = "opt-out"
	suppressionRecord recordKind = "suppression"
	erasureRecord     recordKind = "erasure"
	userErasureRecord recordKind = "user-erasure"
	revocationRecord  recordKind = "revocation"
	checkpointRecord  recordKind = "checkpoint"
	// A moveRecord goes with the opt-out of an old address, and has the same time.
	moveRecord recordKind = "move"
)

func (s *RecoveryLog) encode(t record) string {
	text := fmt.Sprintf("%s%s:%s:%s:%d", recordPrefix, t.kind, t.subject, t.detail, t.at.UnixMicro())
	return text + ":" + s.Keys.Fingerprint("@trace "+text)
}

// write bypasses the logger's level, because the command line logs only warnings.
func (s *RecoveryLog) write(records ...record) {
	encoded := make([]string, len(records))
	for i, each := range records {
		encoded[i] = s.encode(each)
		line := slog.NewRecord(time.Now(), slog.LevelInfo, "keep for a restore", 0)
		line.AddAttrs(slog.String("trace", encoded[i]))
		_ = s.Log.Handler().Handle(context.Background(), line) // as a logger does
	}
	if s.File != nil {
		s.File.Append(encoded...)
	}
}

// WriteChanges is a hook that logs each withdrawal and invitation once it has committed.
// Of an import it logs only the readers who were subscribed: no backup could mail the rest of its file.
func (s *RecoveryLog) WriteChanges(changes *txn.Changes) {
	cause, now := changes.Tx.Cause(), changes.Tx.Now
	var records []record
	log := func(kind recordKind, subject, detail string) {
		records = append(records, record{recordKey{kind, subject, detail}, now})
	}
	logFor := func(kind recordKind, id uuid.UUID, detail string) {
		i := slices.IndexFunc(changes.Subscribers, func(each txn.SubscriberChange) bool { return each.ID == id })
		if subscriber := changes.Subscribers[i]; cause != txn.Import || len(subscriber.WasConfirmed) > 0 {
			log(kind, s.Keys.Fingerprint(subscriber.Address.Key), detail)
		}
	}
	for _, line := range changes.Ledger {
		if line.Action == consent.OptOut {
			logFor(optOutRecord, line.SubscriberID, line.List)
		}
		if line.Action == consent.OptOut && (line.Source == consent.SourceMoved || line.Source == consent.SourceLostMove) {
			logFor(moveRecord, line.SubscriberID, line.List)
		}
	}
	if cause != txn.Recovery {
		records = append(records, invitationRecords(changes.Tx)...)
	}
	for _, event := range changes.Events {
		// A second record of a suppression would have a later time, and could outweigh its lifting.
		if event.Type == store.SuppressionAdded && cause != txn.Recovery {
			logFor(suppressionRecord, event.SubscriberID, event.Detail)
		}
	}
	for _, kept := range changes.KeptSuppressions {
		log(suppressionRecord, kept.Fingerprint, string(kept.Cause))
	}
	for _, fingerprint := range changes.KeptOptOuts {
		log(optOutRecord, fingerprint, "")
	}
	for _, erased := range changes.ErasedAddresses {
		log(erasureRecord, s.Keys.Fingerprint(erased.Key), string(changes.Kept))
	}
	for _, user := range changes.ErasedUsers {
		log(userErasureRecord, s.Keys.UserFingerprint(user), string(changes.Kept))
	}
	if len(records) > 0 {
		changes.AfterCommit(func() { s.write(records...) })
	}
}

// WriteRevocation logs that an API key was revoked, which is stored outside any command's transaction.
func (s *RecoveryLog) WriteRevocation(id uuid.UUID, at time.Time) {
	s.write(record{recordKey{kind: revocationRecord, subject: id.String()}, at})
}
