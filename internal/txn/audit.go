package txn

import (
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/store"
)

// addAuditLine stores an operator's line with the command's changes, so that both commit or neither does.
func (tx *Tx) addAuditLine(pending *audit.Pending) {
	line := pending.Line(tx.Now)
	// Bulk work runs alone, and its first transaction may happen to hold just one of many subscribers.
	if keys := tx.scope.names.Subscribers; line.SubscriberID == uuid.Nil && len(keys) == 1 && !tx.scope.alone {
		if subscriber := tx.set.Subscribers[keys[0]]; subscriber != nil {
			line.SubscriberID = subscriber.ID
		}
	}
	if store.IsTestID(line.SubscriberID) { // A test run leaves nothing behind.
		return
	}
	tx.set.AuditLines = append(tx.set.AuditLines, line)
}
