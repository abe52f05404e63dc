package recovery_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
	eve = "eve@example.org"
	fay = "fay@example.org"
	gus = "gus@example.org"
	hal = "hal@example.org"
)

func settings(synced bool) string {
	text := harness.NoLimits + "surge_per_hour = 0\n"
	for _, list := range []string{"weekly", "offers"} {
		text += harness.PlainList(list)
		if synced {
			text += fmt.Sprintf("resend_topic_id = \"topic-%s\"\nresend_segment_id = \"segment-%[1]s\"\n", list)
		}
	}
	return text
}

// deploy has the lists weekly and offers, and starts no server. On SQLite its secret key is generated.
func deploy(t *testing.T, db harness.Database) *harness.Replica {
	t.Helper()
	d := harness.DeployEmpty(t, db, harness.Local(settings(false)).With("ASSENT_DATA_DIR", filepath.Join(t.TempDir(), "assent-data")))
	if db == harness.SQLite {
		delete(d.Env, "ASSENT_SECRET_KEY")
	}
	return d.Stopped()
}

// folderOf returns where the operator's commands run.
func folderOf(s *harness.Replica) string { return filepath.Dir(s.Env["ASSENT_DATA_DIR"]) }

func deploySynced(t *testing.T, db harness.Database) *harness.Replica {
	t.Helper()
	s := deploy(t, db)
	s.AddResend(t, resendtest.Options{})
	for _, list := range []string{"weekly", "offers"} {
		s.Resend.CreateTopic(resendtest.Topic{ID: "topic-" + list})
		s.Resend.CreateSegment("segment-" + list)
	}
	s.Configure(t, settings(true))
	return s
}

// expectPaused returns once the server has declined to start its workers.
func expectPaused(t *testing.T, s *harness.Replica) {
	t.Helper()
	reply := s.Call(t, "/v1/eligibility", object{"list": "weekly", "emails": []string{ana}}).Expect(t, http.StatusServiceUnavailable)
	expect.Equal(t, "the code", reply.JSON(t)["code"], "restore_pending")
	s.AwaitLog(t, "nothing is sent or synced", 1)
}

func feedAfter(t *testing.T, s *harness.Replica, seq int) harness.Reply {
	t.Helper()
	return s.Read(t, fmt.Sprint("/v1/events?after=", seq))
}

func lastSeq(t *testing.T, s *harness.Replica) int {
	t.Helper()
	_, last, err := s.Store.FeedSpan(t.Context())
	expect.NoError(t, err)
	return last
}
