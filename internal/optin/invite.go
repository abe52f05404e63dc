package optin

import (
	"cmp"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/txn"
)

// Invite issues an invitation, in the reader's language if that is known. The caller has checked that one is due.
func (s *Attempts) Invite(tx *txn.Tx, subscriber *consent.Subscriber, list *lists.List, keyName string) *attempt.Attempt {
	language := cmp.Or(subscriber.Locale, list.Wording.Locale)
	request := attempt.Request{
		Origin: attempt.FromInvitation, Address: subscriber.Address, RequestedAt: tx.Now, Locale: language,
		Lists: []attempt.Wording{list.In(language)}, Source: consent.SourceInvitation, KeyName: keyName,
	}
	return openSignup(tx, s.newDraft(), request, consent.InvitationLifetime)
}
