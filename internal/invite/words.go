package invite

// Explain tells the operator why a run was stopped or waits, and what to do about it.
func (r Reason) Explain() string {
	return map[Reason]string{
		ByOperator: "It was stopped by hand.",
		ByBounces: "It stopped because too many mails bounced, which can get your mail account paused. " +
			"Remove dead addresses before you go on.",
		ByComplaints: "It stopped because readers reported it as spam, which can get your mail account paused. " +
			"Go on only if these people expect to hear from you.",
		ByListChange: "It stopped because the list was archived or removed, or got another policy version.",
		ByRestore:    "It stopped because a backup was restored.",
		ByQuota: "It waits, because the rest of Resend's quota is kept for signups and verifications. " +
			"It goes on by itself when the quota resets or your plan grows.",
	}[r]
}

// Nobody tells the operator why a run of this kind would reach no one.
func (k Kind) Nobody() string {
	const passedOver = " Whoever was invited under this policy version already, has left, " +
		"gets no mail or is signing up just now is passed over."
	return map[Kind]string{
		InviteOutdated:   "There is nobody to invite among the imported readers and those under another policy version." + passedOver,
		InvitePending:    "There is nobody to invite among those imported as unconfirmed." + passedOver,
		RemoveUnanswered: "There is nobody to unsubscribe. Only readers who got the invitation and let its whole week pass count.",
	}[k]
}

// AnswerRow is one line of the table of answers, with a count for each audience.
type AnswerRow struct {
	Label             string
	Outdated, Pending int
}

// AnswerRows starts with the total, and leaves out what is zero for both audiences.
func (r *Overview) AnswerRows() []AnswerRow {
	outdated, pending := &r.Outdated, &r.Pending
	rows := []AnswerRow{{"Invited", outdated.Invited, pending.Invited}}
	for _, row := range []AnswerRow{
		{"Agreed", outdated.Agreed, pending.Agreed},
		{"Waiting to be sent", outdated.Waiting, pending.Waiting},
		{"No answer yet", outdated.Open, pending.Open},
		{"No answer in a week", outdated.Unanswered, pending.Unanswered},
		{"Unsubscribed", outdated.Left, pending.Left},
		{"Bounced", outdated.Bounced, pending.Bounced},
		{"Reported as spam", outdated.Complained, pending.Complained},
		{"Not known", outdated.Unknown, pending.Unknown},
	} {
		if row.Outdated+row.Pending > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
