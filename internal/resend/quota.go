package resend

import (
	"context"
	"math"

	"github.com/assent-mail/assent/internal/outbox"
)

// SpareMails is how many more mails may go that nobody waits for. A quarter of the daily quota and a tenth of
// the monthly one are kept for the other mail. There is no limit if Resend does not show the plan to this key.
func (c *Client) SpareMails(ctx context.Context) (int, error) {
	turn, err := c.Turn(ctx, ForMail)
	if err != nil {
		return 0, err
	}
	usage, failure := turn.Usage(ctx)
	switch {
	case failure == nil:
		return min(usage.Emails.Daily.spare(4), usage.Emails.Monthly.spare(10)), nil
	case failure.Verdict == outbox.Unavailable || failure.Verdict == outbox.Throttled:
		return 0, failure
	default:
		return math.MaxInt, nil
	}
}

// spare is what is left beside one of so many parts of the limit.
func (a Allowance) spare(parts int) int {
	if a.Limit == nil {
		return math.MaxInt
	}
	return max(*a.Limit-*a.Limit/parts-a.Used, 0)
}
