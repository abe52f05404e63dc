package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

func storesOpenedTogetherMigrateOnce(t *testing.T, d Database) {
	const replicas = 5
	together(t, replicas, func(int) error {
		db, err := d.Open()
		if err != nil {
			return err
		}
		return errors.Join(transact(t, db, store.Scope{}, adding(newJob(noon))), db.Close())
	})
	check(t, d.Store(t).Ping(t.Context())) // no lock was left behind
	wantEqual(t, "runs of the first migration", d.Count(t, "assent_migrations WHERE version_id = 1"), 1)
	wantEqual(t, "the replicas' writes", d.Count(t, "jobs"), replicas)
}

func aNewerSchemaIsRefused(t *testing.T, d Database) {
	d.Store(t)
	_, err := d.SQL.Exec(`INSERT INTO assent_migrations (version_id, is_applied) VALUES (99999, true)`)
	check(t, err)
	if _, err := d.Open(); err == nil || !strings.Contains(err.Error(), "run a newer one") {
		t.Errorf("got %v, want a refusal that asks for a newer Assent", err)
	}
}

func replicasAgreeOnOneDataKey(t *testing.T, d Database) {
	handles := []store.Store{d.Store(t), d.Store(t)}
	keys := make([][]byte, 6)
	together(t, len(keys), func(i int) (err error) {
		keys[i], err = handles[i%2].DataKey(t.Context(), fmt.Appendf(nil, "candidate %d", i))
		return err
	})
	wantEqual(t, "the replicas' keys", keys, slices.Repeat(keys[:1], len(keys)))
	if !strings.HasPrefix(string(keys[0]), "candidate ") {
		t.Errorf("the key is %q, want one of the candidates", keys[0])
	}

	check(t, handles[0].RewrapDataKey(t.Context(), []byte("rewrapped")))
	key, err := handles[1].DataKey(t.Context(), []byte("too late"))
	check(t, err)
	wantEqual(t, "the key after a rewrap", string(key), "rewrapped")
}
