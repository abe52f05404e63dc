package check

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// records are the database's rows, read with SQL of the checker's own.
type records struct {
	// attempts, ledgers and skips are by address, oldest first.
	attempts map[string][]*attempt
	ledgers  map[string]ledger
	skips    map[string][]skip
	feed     []event
	// dead are the dead jobs but for mail, which is judged with its attempt.
	dead []string
	// unclear are the addresses whose sync waits for the operator.
	unclear map[string]bool
	// stored has a table for each mixed person who is in one.
	stored map[string]string
	// ambiguous are the form versions that stand for more than one text.
	ambiguous []string
}

type attempt struct {
	id, messageID                              uuid.UUID
	subscriber                                 uuid.NullUUID
	verifies, moves                            bool
	origin, policy                             string
	list, key, status, reason, delivery, cause string
	requested, created, expires, ended         moment
	// listed says that its mail is in the outbox as dead, with a reason.
	listed bool
}

// line is one of the ledger. Its list is empty for all lists.
type line struct {
	subscriber   uuid.UUID
	attempt      uuid.NullUUID
	optIn        bool
	list, source string
	at           moment
}

type skip struct {
	reason string
	at     moment
}

type event struct {
	seq         int64
	id, subject uuid.UUID
	kind, list  string
}

// moment is a time as either database keeps it.
type moment struct{ time.Time }

func (m *moment) Scan(value any) error {
	switch value := value.(type) {
	case nil:
	case int64:
		m.Time = time.UnixMicro(value)
	case time.Time:
		m.Time = value
	default:
		return fmt.Errorf("%T is not a time", value)
	}
	return nil
}

func read(ctx context.Context, db *sql.DB) (*records, error) {
	r := &records{attempts: map[string][]*attempt{}, ledgers: map[string]ledger{}, skips: map[string][]skip{}, unclear: map[string]bool{}}
	each := func(query string, row func(scan func(...any) error) error) error {
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer rows.Close()
		for err == nil && rows.Next() {
			err = row(rows.Scan)
		}
		return errors.Join(err, rows.Err())
	}
	return r, errors.Join(
		each(`SELECT a.address_key, a.id, message_id, s.id, flow = 'verification', coalesce(lists, '[]'), coalesce(idempotency_key, ''),
				status, coalesce(reason, ''), delivery, coalesce(delivery_problem, ''), requested_at, a.created_at, expires_at, ended_at,
				origin, moved_from IS NOT NULL,
				EXISTS (SELECT 1 FROM jobs WHERE jobs.id = a.event_id AND state = 'dead' AND problem IS NOT NULL)
			FROM attempts a LEFT JOIN subscribers s ON s.address_key = a.address_key ORDER BY a.created_at, requested_at, a.id`, r.scanAttempt),
		each(`SELECT address_key, subscriber_id, attempt_id, action <> 'opt_out', coalesce(list, ''), source, occurred_at
			FROM consent_events JOIN subscribers s ON s.id = subscriber_id ORDER BY position`, r.scanLine),
		each(`SELECT address_key, detail, occurred_at
			FROM events JOIN subscribers s ON s.id = subscriber_id WHERE type = 'signup.skipped' ORDER BY occurred_at`, r.scanSkip),
		each(`SELECT seq, id, subject_id, type, coalesce(list, '') FROM feed WHERE id IS NOT NULL ORDER BY seq`, r.scanEvent),
		each(`SELECT kind || ': ' || coalesce(problem, '') FROM jobs WHERE state = 'dead' AND kind NOT IN ('mail', 'invitation', 'sync-unclear')`, r.scanDead),
		eachCell(ctx, db, `SELECT address_key FROM jobs JOIN subscribers s ON s.id = jobs.id WHERE kind = 'sync-unclear'`,
			func(address []byte) { r.unclear[string(address)] = true }),
		eachCell(ctx, db, `SELECT form_version FROM consent_events WHERE action = 'opt_in'
			GROUP BY list, form_version HAVING count(DISTINCT consent_text) > 1`,
			func(version []byte) { r.ambiguous = append(r.ambiguous, string(version)) }))
}

func (r *records) scanAttempt(scan func(...any) error) error {
	var address, lists string
	var a attempt
	var wordings []struct {
		List   string
		Policy string `json:"policy_version"`
	}
	if err := scan(&address, &a.id, &a.messageID, &a.subscriber, &a.verifies, &lists, &a.key,
		&a.status, &a.reason, &a.delivery, &a.cause, &a.requested, &a.created, &a.expires, &a.ended, &a.origin, &a.moves, &a.listed); err != nil {
		return err
	}
	err := json.Unmarshal([]byte(lists), &wordings)
	for _, wording := range wordings { // clients ask for one at a time
		a.list, a.policy = a.list+wording.List, wording.Policy
	}
	r.attempts[address] = append(r.attempts[address], &a)
	return err
}

func (r *records) scanLine(scan func(...any) error) error {
	var address string
	var l line
	err := scan(&address, &l.subscriber, &l.attempt, &l.optIn, &l.list, &l.source, &l.at)
	r.ledgers[address] = append(r.ledgers[address], l)
	return err
}

func (r *records) scanSkip(scan func(...any) error) error {
	var address string
	var s skip
	err := scan(&address, &s.reason, &s.at)
	r.skips[address] = append(r.skips[address], s)
	return err
}

func (r *records) scanEvent(scan func(...any) error) error {
	var e event
	err := scan(&e.seq, &e.id, &e.subject, &e.kind, &e.list)
	r.feed = append(r.feed, e)
	return err
}

func (r *records) scanDead(scan func(...any) error) error {
	var job string
	err := scan(&job)
	r.dead = append(r.dead, job)
	return err
}
