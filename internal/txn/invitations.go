package txn

import "github.com/assent-mail/assent/internal/store"

// Invitations returns what the transaction stores about invitations, for a command or a hook to add to.
func (tx *Tx) Invitations() *store.InvitationChanges { return &tx.set.Invitations }
