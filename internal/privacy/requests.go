package privacy

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/report"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// waitingRequests returns the SQL requests that wait and pass a test. It reads them all, since the database
// cannot tell which spellings are one address. There are few, unless the server has been down.
func waitingRequests(ctx context.Context, db Store, keep func(*store.Request) bool) ([]*store.Request, error) {
	waiting, err := db.WaitingRequests(ctx, nil, math.MaxInt32)
	return slices.DeleteFunc(waiting, func(r *store.Request) bool { return !keep(r) }), err
}

func isAmong(addresses []address.Address, email string) bool {
	parsed, err := address.Parse(email)
	return err == nil && slices.ContainsFunc(addresses, func(a address.Address) bool { return a.Key == parsed.Key })
}

func replacedAddress(r *store.Request) string {
	var options struct{ Subscribe struct{ Replaces string } }
	_ = json.Unmarshal([]byte(r.Options), &options) // Options of another shape name no address there.
	return options.Subscribe.Replaces
}

// eraseWaitingRequests comes before the rest of an erasure, which then finds what a worker has made of one meanwhile.
func (s *Eraser) eraseWaitingRequests(ctx context.Context, addresses []address.Address, userID string, receipt *Receipt) error {
	// Whatever still waits behind an erasure by SQL was asked for after it, and stands.
	if txn.RequestOf(ctx) != nil {
		return nil
	}
	if userID != "" {
		verified, _, err := addressesOfUser(ctx, s.Store, userID)
		if err != nil {
			return err
		}
		addresses = slices.Concat(addresses, verified)
	}
	found, err := waitingRequests(ctx, s.Store, func(r *store.Request) bool {
		return r.Kind == store.VerificationRequest &&
			(userID != "" && r.UserID == userID || isAmong(addresses, r.Email) || isAmong(addresses, replacedAddress(r)))
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(found, maintenance.BatchSize) {
		if err := s.Commits.Do(ctx, txn.Requests(some...), (*txn.Tx).DeleteRequests); err != nil {
			return err
		}
		receipt.Found = true
	}
	return nil
}

// addRequests adds the SQL requests of the addresses and of the user, each to the part of its address.
func (s *Reports) addRequests(ctx context.Context, whole *report.AccessReport, addresses []address.Address) error {
	var fingerprints []string
	known := map[string]address.Address{}
	for _, of := range addresses {
		fingerprint := s.Keys.Fingerprint(of.Key)
		fingerprints, known[fingerprint] = append(fingerprints, fingerprint), of
	}
	refused, err := s.Store.RefusedRequests(ctx, whole.UserID, fingerprints)
	if err != nil {
		return err
	}
	waiting, err := waitingRequests(ctx, s.Store, func(r *store.Request) bool {
		return whole.UserID != "" && r.UserID == whole.UserID || isAmong(addresses, r.Email)
	})
	for _, r := range slices.Concat(refused, waiting) {
		to := known[r.Fingerprint]
		if parsed, err := address.Parse(r.Email); err == nil {
			to = parsed
		}
		// A request whose address is not known goes into the first part.
		at := slices.IndexFunc(whole.Addresses, func(part report.ReportAddress) bool {
			return to.Key == "" || isAmong([]address.Address{to}, part.Email)
		})
		if at < 0 {
			at = len(whole.Addresses)
			whole.Addresses = append(whole.Addresses, report.ReportAddress{Email: to.Typed, OnlyClaimed: !isAmong(addresses, to.Typed)})
		}
		whole.Addresses[at].Requests = append(whole.Addresses[at].Requests, report.ReportRequest{
			Kind: string(r.Kind), RequestedAt: r.RequestedAt, UserID: r.UserID, IdempotencyKey: r.IdempotencyKey,
			Email: r.Email, Options: r.Options, Reason: r.Reason, Problem: r.Detail,
		})
	}
	return err
}
