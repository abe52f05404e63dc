package api

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
)

type suppressInput struct {
	Body struct {
		Email  string `json:"email"`
		Reason string `json:"reason" enum:"bounce,complaint" doc:"Report only hard bounces. A complaint is also a global opt-out."`
		Source string `json:"source,omitempty" doc:"Who reported it. The ledger has it as the source of a complaint's opt-out."`
	}
}

// SuppressionReceipt repeats the request, so that a key which may only report learns nothing about the address.
type SuppressionReceipt struct {
	Email  string `json:"email"`
	Reason string `json:"reason" enum:"bounce,complaint"`
}

func (a *api) suppress(ctx context.Context, in *suppressInput) (*reply[SuppressionReceipt], error) {
	err := a.Subscribers.ReportSuppression(ctx, in.Body.Email, consent.Suppression(in.Body.Reason), in.Body.Source)
	return &reply[SuppressionReceipt]{SuppressionReceipt{in.Body.Email, in.Body.Reason}}, err
}
