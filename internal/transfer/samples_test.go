package transfer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

// TestOtherToolsExports reads a folder of exports, whose expected.tsv has each row's file, address, state and time of consent.
func TestOtherToolsExports(t *testing.T) {
	folder := os.Getenv("ASSENT_TEST_IMPORT_DATA")
	if folder == "" {
		t.Skip("set ASSENT_TEST_IMPORT_DATA to a folder of exports and their expected.tsv")
	}
	needStatus := map[string]string{
		"mailchimp-subscribed.csv": "confirmed", "mailchimp-nonsubscribed.csv": "pending", "brevo-no-status.csv": "pending",
		"listmonk-confirmed.csv": "confirmed", "listmonk-unsubscribed.csv": "unsubscribed", "listmonk-unfiltered.csv": "pending",
	}
	expected, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	must(t, err)
	files := map[string]map[string]consent.Claim{}
	for _, row := range strings.Split(strings.TrimRight(string(expected), "\n"), "\n")[1:] {
		cells := strings.Split(row, "\t")
		name := cells[0]
		if files[name] == nil {
			content, err := os.ReadFile(filepath.Join(folder, name))
			must(t, err)
			batch, err := read(t, Options{Status: []string{needStatus[name]}}, fileOf(name, string(content)))
			must(t, err)
			files[name] = map[string]consent.Claim{}
			for person, err := range batch.People() {
				must(t, err)
				files[name][person.Claims[0].Address.Key] = person.Claims[0]
			}
		}
		a, err := address.Parse(cells[1])
		must(t, err)
		c := files[name][a.Key]
		got := []string{name, c.Address.Typed, strings.Replace(string(StateOf(&c)), "pending", "unconfirmed", 1), timeText(c.ConfirmedAt)}
		if strings.Join(got, "\t") != row {
			t.Errorf("got %q, want %q", got, cells)
		}
		delete(files[name], a.Key)
	}
	for name, extra := range files {
		if len(extra) > 0 {
			t.Errorf("%s has %d rows that were not expected", name, len(extra))
		}
	}
}
