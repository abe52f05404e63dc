package deploy_test

import (
	"os"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

func TestInitLinksTheListToListmonk(t *testing.T) {
	t.Parallel()
	s, site := startEmpty(t), listmonktest.Served(t, time.Now)
	site.CreateList("single")
	with := func(more ...string) []string {
		return append([]string{"--host=localhost:1", "--name=Ana", "--list=The Weekly", "--listmonk-url=" + site.Options.URL}, more...)
	}
	key := "--listmonk-key=" + site.Options.APIKey
	expect.Text(t, s.init(t, 1, "", with()...), "--listmonk-key is required")
	expect.Text(t, s.init(t, 1, "", with("--listmonk-key=api:hunter2")...), "--listmonk-key could not be used")
	expect.Text(t, s.init(t, 1, "", with(key, "--listmonk-list=77")...), "--listmonk-list must be the ID of a list")
	files, err := os.ReadDir(s.folder)
	expect.NoError(t, err)
	expect.Equal(t, "files after the bad answers", len(files), 0)

	expect.Text(t, s.init(t, 0, "", with(key)...), "Linked the list to list 2 at listmonk.")
	expect.Text(t, s.settings(t), "ASSENT_LISTMONK_URL", site.Options.APIKey)
	expect.Text(t, s.init(t, 0, "", with(key)...), "Everything was set up already.")
	expect.Text(t, s.init(t, 0, "", "--listmonk-list=1", "--overwrite"), "Linked the list to list 1 at listmonk.")
}
