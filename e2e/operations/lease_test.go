package operations_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/surge"
	"github.com/assent-mail/assent/internal/txn"
)

// leasing is the lowest allowance at which replicas lease shares of it.
const leasing = 10_000

func TestReplicasDoNotTakeTurnsAtAHighAllowance(t *testing.T) {
	s := startRig(t, harness.Postgres, limits(leasing, "auto"))
	s.SubscribeAll(t, ana)
	err := s.app.Commits.Do(t.Context(), txn.Entries("surge").Alone(), func(*txn.Tx) {
		expect.Equal(t, "status while another replica has the meter", s.Subscribe(t, ben).Status, http.StatusAccepted)
	})
	expect.Equal(t, "the other replica's error", err, nil)
	s.expectMailed(ana, ben)
}

func TestVisitorsWhoHangUpCostNoLease(t *testing.T) {
	s := startRig(t, harness.SQLite, limits(leasing, "off"))
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	for i := range 300 {
		ctx := gone
		if i%2 == 1 {
			ctx = t.Context()
		}
		_, _ = s.app.Signups.ResendConfirmation(ctx, ana, nil, optin.Visitor{})
	}
	var meter surge.Meter
	expect.Equal(t, "error", s.app.Commits.LoadEntry(t.Context(), "surge", &meter), nil)
	expect.Equal(t, "leases", len(meter.Leases), 1)
}

func TestLeasedSharesAddUpToTheAllowance(t *testing.T) {
	const atOnce, clients = leasing / 2, 64
	first := startRig(t, harness.Postgres, limits(leasing, "off"))
	replicas := []*surgeRig{first, startRigOn(t, first.Deployment)}
	var requests, admitted atomic.Int64
	inParallel(clients, func(i int) {
		for n := requests.Add(1); n < atOnce+200; n = requests.Add(1) {
			// A resend counts like a signup, and for an unknown address it stores little.
			hold, err := replicas[i%2].app.Signups.ResendConfirmation(t.Context(), fmt.Sprintf("nobody%d@example.org", n), nil, optin.Visitor{})
			expect.Equal(t, "error", err, nil)
			if hold == nil {
				admitted.Add(1)
			}
		}
	})
	const oneLease, refilledInAMinute = 10, 14
	if n := admitted.Load(); n < atOnce-oneLease || n > atOnce+refilledInAMinute {
		t.Errorf("%d requests were admitted", n)
	}
}
