package binary_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// invitationRig is a real process with a list of imported readers, and a count of the mails that each has had.
type invitationRig struct {
	server
	d       *harness.Deployment
	readers []string
	mails   map[string]int
}

func startInvitationRig(t testing.TB, db harness.Database, readers int) *invitationRig {
	r := &invitationRig{mails: map[string]int{}}
	r.d = harness.DeployEmpty(t, db, harness.Public(harness.NoIPLimit+"surge_per_hour = 0\n"+harness.Weekly))
	for i := range readers {
		r.readers = append(r.readers, reader(i))
	}
	r.server = serve(t, r.d)
	r.ImportAs(t, "weekly", "confirmed", r.readers...)
	return r
}

// collect counts the mail that has come since, and returns how many addresses have had any.
func (r *invitationRig) collect() int {
	for _, m := range r.d.SMTP.TakeAll() {
		r.mails[m.To]++
	}
	return len(r.mails)
}

func (r *invitationRig) killAndRestart(t testing.TB) {
	r.end(t, syscall.SIGKILL, -1)
	r.server = serve(t, r.d)
}

// expectNobodyMissed returns the second copies. Those are of the mails that were under way at the kill.
func (r *invitationRig) expectNobodyMissed(t testing.TB) (copies int) {
	answers := r.AwaitRuns(t, "weekly")["outdated"].(harness.Object)
	r.collect()
	expect.Equal(t, "open invitations", int(answers["open"].(float64)), len(r.readers))
	expect.Equal(t, "attempts", r.d.Count(t, "attempts WHERE origin = 'invitation'"), len(r.readers))
	for _, email := range r.readers {
		if r.mails[email] == 0 {
			t.Fatalf("%s was missed", email)
		}
		copies += r.mails[email] - 1
	}
	return copies
}

func TestInvitationsSurviveAKill(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		r := startInvitationRig(t, db, 80)
		r.Invite(t, "weekly", "outdated")
		harness.Eventually(t, "the first have gone", func() bool { return r.collect() >= 20 })
		r.end(t, syscall.SIGKILL, -1)
		// A replica in this process has a clock that can pass the leases of the one that was killed.
		r.d.Clock.Advance(time.Minute)
		r.Replica = r.d.Start(t)
		r.expectNobodyMissed(t)
	})
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (r *invitationRig) peakMegabytes(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
	expect.NoError(b, err)
	kilobytes, err := strconv.ParseFloat(string(peakMemory.FindSubmatch(status)[1]), 64)
	expect.NoError(b, err)
	return kilobytes / 1024
}

// timeSignup is the time from a signup to its mail.
func (r *invitationRig) timeSignup(b *testing.B, email string) time.Duration {
	start := time.Now()
	r.Subscribe(b, email).Expect(b, http.StatusAccepted)
	harness.Eventually(b, "the signup's mail has come", func() bool { return r.collect() > 0 && r.mails[email] > 0 })
	delete(r.mails, email)
	return time.Since(start)
}

// BenchmarkInvitations invites 100,000 readers, kills the server halfway, and times signups all the while.
func BenchmarkInvitations(b *testing.B) {
	for _, db := range []harness.Database{harness.SQLite, harness.Postgres} {
		b.Run(string(db), func(b *testing.B) {
			r := startInvitationRig(b, db, 100_000)
			r.killAndRestart(b) // The import's memory is not to count.
			b.ResetTimer()
			r.Invite(b, "weekly", "outdated")
			b.ReportMetric(b.Elapsed().Seconds(), "count-s")

			var waits []time.Duration
			signUpUntil := func(mailed int) {
				for r.collect() < mailed {
					waits = append(waits, r.timeSignup(b, fmt.Sprintf("live%d@example.org", len(waits))))
					time.Sleep(100 * time.Millisecond)
				}
			}
			signUpUntil(len(r.readers) / 2)
			peak := r.peakMegabytes(b)
			r.killAndRestart(b)
			signUpUntil(len(r.readers))
			b.ReportMetric(float64(r.expectNobodyMissed(b)), "second-copies")
			b.ReportMetric(max(peak, r.peakMegabytes(b)), "peak-MB")
			slices.Sort(waits)
			b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "median-signup-ms")
			b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "slowest-signup-ms")
		})
	}
}
