package resend

import (
	"slices"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// HasTopic reports whether a list is kept in step with a topic, which readers can leave at Resend.
func (c *Contacts) HasTopic(list string) bool {
	return slices.ContainsFunc(c.Targets(), func(t contact.Target) bool { return t.List == list && t.Topic != "" })
}

// ApproveImported records the operator's statement that an imported reader has not left a list's topic.
// It reports whether that changes anything.
func (c *Contacts) ApproveImported(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool {
	s := open(tx, subscriber)
	approved := c.Targets().Approve(s, list)
	if approved {
		c.save(tx, s)
	}
	return approved
}

// IsUnclear reports whether an imported reader is kept out of a list's topic, since they may have left it.
func (c *Contacts) IsUnclear(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool {
	return subscriber.IsConfirmed(list) && c.Targets().IsUnclear(open(tx, subscriber), list)
}
