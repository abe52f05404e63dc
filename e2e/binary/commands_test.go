package binary_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

// run runs a command that ends by itself and must write no file.
func run(t *testing.T, code int, args ...string) *process {
	t.Helper()
	folder := t.TempDir()
	p := launch(t, folder, anyPort, args...)
	p.expectExit(t, code)
	if files, err := os.ReadDir(folder); err != nil || len(files) > 0 {
		t.Errorf("assent %v left %v (%v)", args, files, err)
	}
	return p
}

func decode(t *testing.T, text string) (object harness.Object) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return object
}

func TestVersionIsTheSameForPeopleAndPrograms(t *testing.T) {
	t.Parallel()
	version, _ := decode(t, run(t, 0, "version", "--json").stdout.String())["version"].(string)
	if got := run(t, 0, "version").stdout.String(); version == "" || got != "assent "+version+"\n" {
		t.Errorf("got %q, and %q in JSON", got, version)
	}
}

func TestHelpExplainsAndStartsNothing(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{nil, {"--help"}, {"serve", "--help"}} {
		if help := run(t, 0, args...).stdout.String(); !strings.Contains(help, "serve") || !strings.Contains(help, "--json") {
			t.Errorf("assent %v printed %q", args, help)
		}
	}
}

func TestMisuseExitsWithTwoAndPointsToHelp(t *testing.T) {
	t.Parallel()
	for help, args := range map[string][]string{
		"assent --help":             {"sevre"},
		"assent serve --help":       {"serve", "--port"},
		"assent outbox --help":      {"outbox", "--state"},
		"assent outbox list --help": {"outbox", "list", "--all"},
	} {
		complaint := run(t, 2, args...).stderr.String()
		if !strings.Contains(complaint, args[len(args)-1]) || !strings.Contains(complaint, help) {
			t.Errorf("assent %v printed %q", args, complaint)
		}
	}
}

func TestServeWithJSONPrintsNothingElse(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.SQLite)
	s := serve(t, d, "--json")
	s.Subscribe(t, ana).Expect(t, http.StatusAccepted)
	d.Drain(t)
	s.terminate(t)

	if greeting := decode(t, s.stdout.String()); greeting["origin"] != s.URL || greeting["mail"] != "smtp" {
		t.Errorf("the greeting is %v", greeting)
	}
	logged := map[any]bool{}
	for line := range strings.Lines(s.stderr.String()) {
		logged[decode(t, line)["msg"]] = true
	}
	if !logged["mail sent"] || !logged["stopped"] {
		t.Errorf("the log has only %v", logged)
	}
}
