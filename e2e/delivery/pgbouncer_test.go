package delivery_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func TestReplicasBehindPgBouncerActAsOne(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.Postgres, harness.Options{Config: unthrottled + "mailbox_per_day = 5\n"})
	direct := d.Env["ASSENT_DATABASE_URL"]
	pooled := pgtest.ThroughPgBouncer(t, direct)

	d.Env["ASSENT_DATABASE_URL"] = pooled
	replicas := make([]*harness.Replica, 4)
	var starts sync.WaitGroup
	for i := range 3 {
		starts.Go(func() { replicas[i] = d.Start(t) })
	}
	if starts.Wait(); t.Failed() {
		t.FailNow()
	}
	replicas[3] = d.Start(t)
	d.Env["ASSENT_DATABASE_URL"] = direct // for the test's own queries

	if got := d.Count(t, `(SELECT FROM assent_migrations GROUP BY version_id HAVING count(*) > 1) AS repeated`); got != 0 {
		t.Errorf("%d migrations ran more than once", got)
	}

	emails := readers(100)
	subscribeAcross(t, replicas, emails)
	expectOneEach(t, d, emails...)
	for i, opener := range replicas {
		confirm(t, opener, replicas[(i+1)%len(replicas)], emails[i], d.SMTP.Wait(t, emails[i]).Link)
	}

	var variants []string
	for i := range 40 {
		variants = append(variants, fmt.Sprintf("ana+%d@example.org", i))
	}
	subscribeAcross(t, replicas, variants)
	d.Drain(t)
	if got := d.SMTP.Count() - len(emails); got != 5 {
		t.Errorf("one mailbox got %d mails, want the cap of 5", got)
	}

	// PgBouncer keeps its connections to the server, and with them any lock that a session took.
	for _, r := range replicas {
		r.Stop()
	}
	const ours = `database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	if got := d.Count(t, `pg_locks WHERE locktype = 'advisory' AND `+ours); got != 0 {
		t.Errorf("%d advisory locks are left", got)
	}
}
