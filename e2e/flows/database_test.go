package flows_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func tryExec(t *testing.T, s *harness.Replica, statement string) (sql.Result, error) {
	db := s.SQL(t)
	defer db.Close()
	return db.Exec(statement)
}

// expectNoChange runs steps that must leave every table as it was, and send no mail.
func expectNoChange(t *testing.T, s *harness.Replica, steps func()) {
	t.Helper()
	s.Drain(t)
	// The sync's workers go on trying meanwhile, so of jobs only the number counts.
	// The audit records a request of an operator even if it changes nothing.
	stored := func() []string {
		lines := slices.DeleteFunc(s.Dump(t), func(line string) bool {
			return strings.HasPrefix(line, "jobs: ") || strings.HasPrefix(line, "actions: ")
		})
		return append(lines, fmt.Sprint("jobs: ", s.Count(t, "jobs WHERE kind <> 'reconcile'")))
	}
	before, mails := stored(), s.SMTP.Count()
	steps()
	s.ExpectMails(t, mails)
	if after := stored(); !slices.Equal(after, before) {
		t.Errorf("the database changed from\n%s\nto\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
}

// suppress stands in for a bounce.
func suppress(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	expect.Equal(t, "subscribers suppressed", s.Exec(t, `UPDATE subscribers SET suppressed = 'bounce' WHERE address_key = '`+email+`'`), 1)
}

// failInserts makes the database refuse new rows of a table, until mend is called.
func failInserts(t *testing.T, s *harness.Replica, table string) (mend func()) {
	t.Helper()
	s.Exec(t, `CREATE TRIGGER fault BEFORE INSERT ON `+table+` FOR EACH ROW `+
		s.Dialect(`BEGIN SELECT RAISE(ABORT, 'a fault'); END`, `EXECUTE FUNCTION refuse('a fault')`))
	return func() { s.Exec(t, s.Dialect(`DROP TRIGGER fault`, `DROP TRIGGER fault ON `+table)) }
}

// stallCommands makes commands wait for the database, as behind a slow
// transaction, until resume is called. Reads of attempts go on.
func stallCommands(t *testing.T, s *harness.Replica) (resume func()) {
	t.Helper()
	conn, err := s.SQL(t).Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	run := func(statement string) {
		if _, err := conn.ExecContext(context.Background(), statement); err != nil {
			t.Fatal(err)
		}
	}
	run(s.Dialect(`BEGIN IMMEDIATE`, `BEGIN; LOCK TABLE subscribers`))
	var ahead sync.WaitGroup
	if s.Database == harness.Postgres {
		// Not every command needs that table, but each queues behind one that does.
		ahead.Go(func() { s.Call(t, "/v1/unsubscribes", object{"email": "ahead@example.org"}) })
		harness.Eventually(t, "a command waits", func() bool {
			return s.Count(t, `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
		})
	}
	return func() {
		run(`ROLLBACK`)
		conn.Close()
		ahead.Wait()
	}
}

// greylisting is how long the tests let a greylisted mail wait.
const greylisting = 20 * time.Minute

// greylist keeps the mail that ask queues in the outbox, with no sender
// holding it, until the clock has been advanced by greylisting.
func greylist(t *testing.T, s *harness.Replica, to string, ask func()) {
	t.Helper()
	s.SMTP.RefuseRecipient(to, "450 4.2.0 Greylisted")
	ask()
	// The retry would come within a second, and race with the test. It cannot be put off for all of
	// greylisting: a server that has just started would take that for the work of a fast clock, and undo it.
	const delay = 5 * time.Minute
	later := fmt.Sprintf(s.Dialect(`created_at + %.0f * 1000000`, `created_at + %.0f * interval '1 second'`), delay.Seconds())
	harness.Eventually(t, "the mail has been deferred", func() bool {
		return s.Exec(t, `UPDATE jobs SET run_at = `+later+` WHERE problem IS NOT NULL AND lease IS NULL AND run_at < `+later) > 0
	})
	s.SMTP.RefuseRecipient(to, "")
}
