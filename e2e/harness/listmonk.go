package harness

import (
	"fmt"
	"testing"

	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

// AddListmonk gives a new fake of listmonk to the replicas that are started next.
func (d *Deployment) AddListmonk(t testing.TB) *listmonktest.Site {
	site := listmonktest.Served(t, d.Clock.Now)
	d.UseListmonk(site)
	return site
}

// UseListmonk makes an API user who has just the permissions that the guide names.
func (d *Deployment) UseListmonk(site *listmonktest.Site) {
	d.Env["ASSENT_LISTMONK_URL"] = site.Options.URL
	d.Env["ASSENT_LISTMONK_API_KEY"] = site.CreateAPIKey(listmonk.Permissions...)
}

// AtListmonk is the line of assent.toml that syncs the list before it.
func AtListmonk(list listmonktest.List) string {
	return fmt.Sprintf("listmonk_list_id = %d\n", list.ID)
}

// AwaitListmonk waits until no job for listmonk is left but the poll and the dead.
func (d *Deployment) AwaitListmonk(t testing.TB) {
	t.Helper()
	d.AwaitRows(t, `jobs WHERE kind LIKE 'listmonk-%' AND kind <> 'listmonk-poll' AND state <> 'dead'`, 0)
}
