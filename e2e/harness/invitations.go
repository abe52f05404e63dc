package harness

import (
	"net/http"
	"strings"
	"testing"
)

// ImportAs imports addresses to a list, all in one state.
func (r *Replica) ImportAs(t testing.TB, list, status string, emails ...string) {
	t.Helper()
	query := "list=" + list + "&status=" + status + "&consent_source=form"
	r.Import(t, query, "email\n"+strings.Join(emails, "\n")).Expect(t, http.StatusOK)
}

// Invite starts the invitations to an audience, and returns their count.
func (r *Replica) Invite(t testing.TB, list, audience string) int {
	t.Helper()
	reply := r.Call(t, "/v1/invitations", Object{"list": list, "audience": audience}).Expect(t, http.StatusAccepted)
	return int(reply.JSON(t)["count"].(float64))
}

// AwaitRuns waits until none of a list's runs is running and no invitation waits, and returns the list's overview.
func (r *Replica) AwaitRuns(t testing.TB, list string) (overview Object) {
	t.Helper()
	Eventually(t, "no run is running", func() bool {
		overview = r.ReadObject(t, "/v1/invitations?list="+list)
		for _, run := range Objects(overview["runs"]) {
			if run["state"] == "running" {
				return false
			}
		}
		return overview["outdated"].(Object)["waiting"] == 0.0 && overview["pending"].(Object)["waiting"] == 0.0
	})
	return overview
}

// OptOutByHeader is the one click of RFC 8058.
func (r *Replica) OptOutByHeader(t testing.TB, m *Mail) {
	t.Helper()
	link := strings.Trim(m.Header.Get("List-Unsubscribe"), "<>")
	r.Do(t, http.MethodPost, link, m.Header.Get("List-Unsubscribe-Post"), "Content-Type", FormType).Expect(t, http.StatusOK)
}
