package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

var invitations = newTable("invitations", `ON CONFLICT (fingerprint, list, policy_version) DO UPDATE SET
	subscriber_id = excluded.subscriber_id, audience = excluded.audience, run_id = excluded.run_id,
	position = excluded.position, invited_at = excluded.invited_at, attempt_id = excluded.attempt_id,
	expires_at = excluded.expires_at, delivery = excluded.delivery`, []column[consent.Invitation]{
	{"fingerprint", key, func(i *consent.Invitation) any { return &i.Fingerprint }},
	{"list", key, func(i *consent.Invitation) any { return &i.List }},
	{"policy_version", key, func(i *consent.Invitation) any { return &i.PolicyVersion }},
	{"subscriber_id", fixed, func(i *consent.Invitation) any { return &i.SubscriberID }},
	{"audience", fixed, func(i *consent.Invitation) any { return (*string)(&i.Audience) }},
	{"run_id", fixed, func(i *consent.Invitation) any { return &i.RunID }},
	{"position", fixed, func(i *consent.Invitation) any { return &i.Position }},
	{"invited_at", fixed, func(i *consent.Invitation) any { return &i.InvitedAt }},
	{"problem", fixed, func(i *consent.Invitation) any { return (*string)(&i.Problem) }},
	{"attempt_id", mutable, func(i *consent.Invitation) any { return &i.AttemptID }},
	{"expires_at", mutable, func(i *consent.Invitation) any { return &i.ExpiresAt }},
	{"delivery", mutable, func(i *consent.Invitation) any { return (*string)(&i.Delivery) }},
})

var selectInvitations = `SELECT ` + invitations.selected + ` FROM invitations `

// addInvitations stores a problem before the new delivery, which a refusal makes "failed".
func (c *Changes) addInvitations(changed *store.InvitationChanges, now time.Time) {
	for fingerprint, problem := range changed.Problems {
		c.Deletions = append(c.Deletions, Query{
			SQL:  `UPDATE invitations SET problem = $2 WHERE fingerprint = $1 AND expires_at > $3 AND delivery <> 'failed'`,
			Args: []any{fingerprint, string(problem), now},
		})
	}
	c.add(inserts(invitations, changed.Added))
	c.add(updates(invitations, changed.Updated))
}

// InvitationsOf implements store.Invitations.
func (s *Store) InvitationsOf(ctx context.Context, fingerprints []string) ([]*consent.Invitation, error) {
	among := fmt.Sprintf(s.driver.Dialect().InTexts, "$1")
	return invitations.all(ctx, s.driver.Read, selectInvitations+`WHERE fingerprint `+among, fingerprints)
}

// Invitees implements store.Invitations.
func (s *Store) Invitees(
	ctx context.Context, list, policyVersion string, audience consent.Audience, page store.Page,
) ([]*consent.Subscriber, error) {
	where, args := `status = 'pending' AND imported_at IS NOT NULL`, []any{page.After, page.Limit, store.FirstTestID, list}
	if audience == consent.AudienceOutdated {
		where, args = `status = 'confirmed' AND coalesce(policy_version, '') <> $5`, append(args, policyVersion)
	}
	ids := `SELECT subscriber_id FROM subscriptions WHERE subscriber_id > $1 AND subscriber_id < $3
		AND list = $4 AND ` + where + ` ORDER BY subscriber_id LIMIT $2`
	return s.subscribersWithIDs(ctx, fmt.Sprintf(s.driver.Dialect().InQuery, ids), args...)
}

// WaitingInvitations implements store.Invitations.
func (s *Store) WaitingInvitations(ctx context.Context, runID uuid.UUID, now time.Time) ([]*consent.Invitation, error) {
	return invitations.all(ctx, s.driver.Read,
		selectInvitations+`WHERE run_id = $1 AND delivery IN ('queued', 'paused') AND expires_at > $2`, runID, now)
}

// InvitationProblems implements store.Invitations.
func (s *Store) InvitationProblems(ctx context.Context, runID uuid.UUID, recentAfter int) (p store.Problems, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT count(*) FILTER (WHERE problem = 'bounce'), count(*) FILTER (WHERE problem = 'bounce' AND position > $2),
			count(*) FILTER (WHERE problem = 'complaint') FROM invitations WHERE run_id = $1 AND problem IS NOT NULL`,
		Args: []any{runID, recentAfter},
		Row:  func(scan Scan) error { return scan(&p.Bounces, &p.RecentBounces, &p.Complaints) },
	})
	return p, err
}

// InvitationBacklog implements store.Invitations.
func (s *Store) InvitationBacklog(ctx context.Context, dueBy time.Time) (int, error) {
	var ready, batched int
	err := s.driver.Read(ctx, Query{
		SQL: `SELECT count(*) FROM jobs
			WHERE state = 'ready' AND kind = $1 AND (run_at <= $2 OR paused_sender IS NOT NULL)`,
		Args: []any{string(store.InvitationJob), dueBy},
		Row:  func(scan Scan) error { return scan(&ready) },
	})
	if err != nil {
		return 0, err
	}
	err = s.driver.Read(ctx, Query{
		// The second condition lets the index of parked jobs be used.
		SQL:  `SELECT count(*) FROM jobs WHERE state = 'batched' AND state <> 'ready' AND kind = $1`,
		Args: []any{string(store.InvitationJob)},
		Row:  func(scan Scan) error { return scan(&batched) },
	})
	return ready + batched, err
}

// InvitationCounts implements store.Invitations.
func (s *Store) InvitationCounts(
	ctx context.Context, list, policyVersion string, now time.Time,
) (counts []store.InvitationCount, err error) {
	join := fmt.Sprintf(s.driver.Dialect().LeftJoin, `subscriptions`,
		`subscriptions.subscriber_id = invitations.subscriber_id AND subscriptions.list = invitations.list`)
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT audience, delivery, problem, expires_at <= $3, status, subscriptions.policy_version = $2, count(*)
			FROM invitations ` + join + ` WHERE invitations.list = $1 AND invitations.policy_version = $2
			GROUP BY 1, 2, 3, 4, 5, 6`,
		Args: []any{list, policyVersion, now},
		Row: func(scan Scan) error {
			var c store.InvitationCount
			err := scan((*string)(&c.Audience), (*string)(&c.Delivery), &cell{(*string)(&c.Problem)},
				&cell{&c.Expired}, &cell{(*string)(&c.Status)}, &cell{&c.Agreed}, &c.Count)
			counts = append(counts, c)
			return err
		},
	})
	return counts, err
}

// VersionCounts implements store.Invitations. To count from the indexes alone, it takes all readers for imported ones,
// moves those who have a version, and then takes off the suppressed.
func (s *Store) VersionCounts(ctx context.Context, list string) (counts []store.VersionCount, err error) {
	const onList = `FROM subscriptions WHERE list = $1 AND status <> '' AND subscriber_id < $2 AND `
	sums := map[store.VersionCount]int{}
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT 'confirmed', NULL, count(*), FALSE ` + onList + `status = 'confirmed'
			UNION ALL SELECT 'pending', NULL, count(*), FALSE ` + onList + `status = 'pending' AND imported_at IS NOT NULL
			UNION ALL SELECT 'confirmed', policy_version, count(*), TRUE ` + onList + `status = 'confirmed'
				AND policy_version IS NOT NULL GROUP BY policy_version
			UNION ALL SELECT status, policy_version, -count(*), FALSE
				FROM (SELECT id FROM subscribers WHERE suppressed IS NOT NULL AND id < $2) AS subscribers ` +
			fmt.Sprintf(s.driver.Dialect().LeftJoin, `subscriptions`, `subscriber_id = subscribers.id AND list = $1`) + `
				WHERE ` + unindexed(`status = 'confirmed' OR status = 'pending' AND imported_at IS NOT NULL`, `TRUE`) + ` GROUP BY 1, 2`,
		Args: []any{list, store.FirstTestID},
		Row: func(scan Scan) error {
			var of store.VersionCount
			var count int
			var moves bool
			err := scan((*string)(&of.Status), &cell{&of.PolicyVersion}, &count, &cell{&moves})
			if sums[of] += count; moves {
				sums[store.VersionCount{Status: of.Status}] -= count
			}
			return err
		},
	})
	for of, sum := range sums {
		if of.Count = sum; sum > 0 {
			counts = append(counts, of)
		}
	}
	return counts, err
}

// SubscribersToRemind implements store.Invitations.
func (s *Store) SubscribersToRemind(ctx context.Context, now time.Time, limit int) ([]*consent.Subscriber, error) {
	const ids = `SELECT subscriber_id FROM subscriptions WHERE remind_at <= $1 ORDER BY remind_at LIMIT $2`
	return s.subscribersWithIDs(ctx, fmt.Sprintf(s.driver.Dialect().InQuery, ids), now, limit)
}

// ResetAfterRestore implements store.Invitations.
func (s *Store) ResetAfterRestore(ctx context.Context, backupAt time.Time) error {
	err := s.driver.Write(ctx, Query{SQL: `UPDATE subscriptions SET remind_at = NULL WHERE remind_at IS NOT NULL`})
	if err != nil {
		return err
	}
	return s.driver.Write(ctx, Query{
		SQL:  `UPDATE invitations SET delivery = 'unknown' WHERE expires_at > $1 AND delivery IN ('sent', 'delivered')`,
		Args: []any{backupAt},
	})
}
