package upgrade_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// syncColumns are where the first release kept what is now in sync_states.
var syncColumns = map[string][]string{
	"subscribers": {
		"contact_id", "other_contact_ids", "flag_owed", "flag_known", "flag_echo_until", "quiet_until", "doubt_until",
		"rewrite_owed", "check_at", "name_owed", "in_bulk",
	},
	"subscriptions": {"synced_topic", "synced_segment", "sync_tried_at", "echo_until", "sync_stage", "stage_topic"},
}

func TestAnUpgradeCarriesOverAllThatTheSyncKnew(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		second := func(n int) time.Time { return time.Date(2025, 6, 6, 10, 0, n, 7000, time.UTC) }
		stored := func(n int) string {
			return s.Dialect(fmt.Sprint(second(n).UnixMicro()), `'`+second(n).Format(time.RFC3339Nano)+`'`)
		}
		setContact := func(name, values string) {
			s.exec(`UPDATE subscribers SET ` + values + ` WHERE email = '` + at(name) + `'`)
		}
		setList := func(name, values string) {
			s.exec(`UPDATE subscriptions SET ` + values + `
				WHERE subscriber_id = (SELECT id FROM subscribers WHERE email = '` + at(name) + `')`)
		}
		// The release's own data has few of these states. Between them, the readers use each column.
		setContact("reader", `contact_id = 'c1', other_contact_ids = 'c2 c3', flag_owed = true, rewrite_owed = true,
			flag_echo_until = `+stored(1)+`, quiet_until = `+stored(2)+`, doubt_until = `+stored(3)+`, check_at = `+stored(4))
		setList("reader", `synced_segment = 's', sync_tried_at = `+stored(5)+`, echo_until = `+stored(6))
		s.exec(`INSERT INTO subscriptions (subscriber_id, list, status, synced_topic)
			SELECT id, 'offers', 'unsubscribed', 't' FROM subscribers WHERE email = '` + at("reader") + `'`)
		setContact("member", `flag_known = true, rewrite_owed = true`)
		setList("member", `sync_stage = 'unclear', stage_topic = 't', synced_topic = 't'`)
		setContact("imported", `in_bulk = true`)
		setList("imported", `sync_stage = 'vouched', stage_topic = 't'`)
		setContact("bounced", `name_owed = true`)
		setList("bounced", `sync_stage = 'unclear', stage_topic = 't'`)
		setList("welcomed", `sync_tried_at = `+stored(7))

		type lists = map[string]*contact.ListState
		want := map[string]contact.State{
			at("reader"): {
				ID: "c1", OtherIDs: "c2 c3", FlagPending: true, RewritePending: true,
				OwnFlagUntil: second(1), StaleUntil: second(2), MayLandUntil: second(3), CheckAt: second(4),
				Lists: lists{"weekly": {Segment: "s", TriedAt: second(5), OwnOptOutUntil: second(6)}, "offers": {Topic: "t"}},
			},
			at("member"): {
				FlagKnown: true, RewritePending: true,
				Lists: lists{"weekly": {Stage: contact.MayHaveLeft, StageTopic: "t", Topic: "t"}},
			},
			at("imported"):      {InFile: true, Lists: lists{"offers": {Stage: contact.Approved, StageTopic: "t"}}},
			at("imported-left"): {Lists: lists{"offers": {Stage: contact.Unlisted}}},
			at("bounced"):       {NamePending: true, Lists: lists{"weekly": {Stage: contact.MayHaveLeft, StageTopic: "t"}}},
			at("welcomed"):      {Lists: lists{"weekly": {TriedAt: second(7)}}},
			at("left"):          {OwnFlagUntil: s.timeOf("left", "flag_echo_until"), StaleUntil: s.timeOf("left", "quiet_until")},
			at("synced"):        {ID: s.Contacts[0].ID, StaleUntil: s.timeOf("synced", "quiet_until")},
		}

		expect.NoError(t, s.migrate())
		rows := harness.Rows(t, s.SQL(t), `SELECT email, state FROM sync_states
			JOIN subscribers ON id = subscriber_id WHERE provider = 'resend'`)
		expect.Equal(t, "states", len(rows), len(want))
		for _, row := range rows {
			var got contact.State
			expect.NoError(t, json.Unmarshal([]byte(row[1].(string)), &got))
			expect.Equal(t, row[0].(string), inUTC(got), want[row[0].(string)])
		}
		expect.Equal(t, "who is asked to confirm again", harness.Rows(t, s.SQL(t), `SELECT email FROM subscriptions
			JOIN subscribers ON id = subscriber_id WHERE needs_reconfirming`), [][]any{{at("bounced")}})
	})
}

// timeOf reads a subscriber's column as the first release left it.
func (s *oldRelease) timeOf(name, column string) time.Time {
	value := harness.Rows(s.t, s.old, `SELECT `+column+` FROM subscribers WHERE email = '`+at(name)+`'`)[0][0]
	if micros, ok := value.(int64); ok {
		return time.UnixMicro(micros).UTC()
	}
	return value.(time.Time).UTC()
}

// inUTC drops the zone in which PostgreSQL wrote the times.
func inUTC(state contact.State) contact.State {
	for _, at := range []*time.Time{&state.OwnFlagUntil, &state.StaleUntil, &state.MayLandUntil, &state.CheckAt} {
		*at = at.UTC()
	}
	for _, list := range state.Lists {
		list.TriedAt, list.OwnOptOutUntil = list.TriedAt.UTC(), list.OwnOptOutUntil.UTC()
	}
	return state
}

func TestACopyToPostgreSQLTakesTheSyncsStatesAlong(t *testing.T) {
	t.Parallel()
	s, target := asItWasLeft(t, harness.SQLite), pgtest.NewDatabase(t)
	expect.NoError(t, s.migrate())
	s.run("copy --to "+target, 0, "sync_states")

	const states = `SELECT email, provider, state FROM sync_states JOIN subscribers ON id = subscriber_id ORDER BY id`
	copied := harness.Rows(t, pgtest.Connect(t, target, "assent"), states)
	expect.Equal(t, "states", len(copied), 3)
	expect.Equal(t, "the copy", copied, harness.Rows(t, s.SQL(t), states))
}
