package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/address"
)

func TestBlockedEntriesComeFromTheSettingsAndAFile(t *testing.T) {
	t.Parallel()
	file := tempFile(t, "\uFEFFone.example\r\n\r\n  # a note\r\ntwo.example\t# another\r\nb#n@example.org # a third\r\n")
	c := mustLoad(t, withFile(t, fmt.Sprintf("[blocked]\naddresses = [\"ana@example.org\"]\ndomains = [\"three.example\"]\nfile = %q\n", file)))
	for email, want := range map[string]bool{
		"x@one.example": true, "x@two.example": true, "x@three.example": true, "ana@example.org": true, "b#n@example.org": true, "cy@example.org": false,
	} {
		a, _ := address.Parse(email) // all are well-formed
		wantEqual(t, email, c.Blocked.Blocks(a), want)
	}
}

func TestABadBlockedEntryStopsTheStartWithItsPlace(t *testing.T) {
	t.Parallel()
	blocked := func(key, value string) vars { return withFile(t, "[blocked]\n"+key+" = "+value+"\n") }
	wantRefusal(t, blocked("addresses", `["ana@example.org", "bot*@example.org"]`), "addresses", "item 2", "*.example.org")
	wantRefusal(t, blocked("file", fmt.Sprintf("%q", tempFile(t, "one.example\n\n"+hush+"\n"))), "file", "line 3")
	wantRefusal(t, blocked("file", fmt.Sprintf("%q", filepath.Join(t.TempDir(), "missing"))), "cannot read", "missing")
}

// asPowerShellSaves is ASCII as UTF-16 with a byte order mark.
func asPowerShellSaves(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestTheSettingsAndABlocklistAreReadHoweverTheyWereSaved(t *testing.T) {
	t.Parallel()
	for _, lineEnd := range []string{"\r", "\r\n"} {
		for _, save := range []func(string) string{strings.Clone, asPowerShellSaves} {
			blocklist := tempFile(t, save("# throwaway domains"+lineEnd+"one.example"+lineEnd))
			c := mustLoad(t, withFile(t, save(fmt.Sprintf("# a note%s[blocked]%[1]sfile = %q%[1]s", lineEnd, blocklist))))
			a, _ := address.Parse("x@one.example") // it is well-formed
			wantEqual(t, "whether it is blocked", c.Blocked.Blocks(a), true)
		}
	}
	unmarked := tempFile(t, asPowerShellSaves("# a note\none.example\n")[2:])
	wantRefusal(t, withFile(t, fmt.Sprintf("[blocked]\nfile = %q\n", unmarked)), unmarked, "UTF-16")
}
