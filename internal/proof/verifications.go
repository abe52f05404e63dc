package proof

import "github.com/assent-mail/assent/internal/attempt"

// verifications is one section, or none if there are none.
func (p *Proof) verifications(heading string) []section {
	if len(p.Verifications) == 0 {
		return nil
	}
	out := section{
		Heading: heading,
		Remark:  "The publisher’s app asked for these. A verification by itself is no consent to a newsletter.",
	}
	for _, v := range p.Verifications {
		out.Entries = append(out.Entries, v.describe())
	}
	return []section{out}
}

func (v *AddressVerification) describe() entry {
	out := entry{When: moment(v.At()), What: "A verification was requested, and was not completed"}
	facts := []fact{{Label: "User ID", Value: v.UserID}}
	if !v.RequestedAt.IsZero() {
		facts = append(facts, fact{Label: "Requested", Value: moment(v.RequestedAt)}, fact{
			Label: "Email sent", Value: moment(v.MailedAt),
		})
	}
	switch attempt.Status(v.Status) {
	case attempt.Consumed:
		out.What = "Verified the address"
		facts = append(facts, fact{Label: "Verified by", Value: methodInWords(v.VerifiedBy)})
	case attempt.Pending:
		out.What = "A verification was requested, and waits for an answer"
	case attempt.Expired:
	}
	if v.ConfirmIP != "" {
		facts = append(facts, fact{Label: "Verified from", Value: ipInWords(v.ConfirmIP)})
	}
	if v.RequestedAt.IsZero() {
		facts = append(facts, fact{Label: "Other details", Value: "Deleted after the retention period"})
	}
	out.Facts = known(append(facts, fact{Label: "Message ID", Value: v.MessageID})...)
	return out
}
