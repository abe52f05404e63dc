package privacy

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/proof"
	"github.com/assent-mail/assent/internal/store"
)

// verificationsOf has, oldest first, the verifications among an address's attempts, and what is left of those that were pruned.
func verificationsOf(attempts []*attempt.Attempt, users []*store.UserAddress) (found []proof.AddressVerification) {
	lastVerified := map[string]time.Time{}
	for _, a := range attempts {
		if a.Flow != attempt.Verification {
			continue
		}
		v := proof.AddressVerification{
			UserID: a.UserID, Status: string(a.Status),
			RequestedAt: a.RequestedAt, MailedAt: a.Mail.HandedOverAt, MessageID: a.Mail.MessageID.String(),
		}
		if a.Status == attempt.Consumed {
			v.VerifiedAt, v.VerifiedBy, v.ConfirmIP = a.EndedAt, string(a.Answer.Method), a.Answer.IP
		}
		if v.VerifiedAt.After(lastVerified[a.UserID]) {
			lastVerified[a.UserID] = v.VerifiedAt
		}
		found = append(found, v)
	}
	for _, user := range users {
		if user.VerifiedAt.After(lastVerified[user.UserID]) {
			found = append(found, proof.AddressVerification{
				UserID: user.UserID, Status: string(attempt.Consumed), VerifiedAt: user.VerifiedAt,
				VerifiedBy: string(user.Method),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b proof.AddressVerification) int { return a.At().Compare(b.At()) })
	return found
}
