package deploy_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/config"
)

func TestGoLiveChecklistCoversWhatOnlyTheOperatorCanDo(t *testing.T) {
	t.Parallel()
	_, checklist, _ := strings.Cut(read(t, checkout+"/docs/deploy.md"), "\n## Go-live checklist\n")
	checklist, _, _ = strings.Cut(checklist, "\n## ")
	checklist = strings.Join(strings.Fields(checklist), " ")
	for _, words := range []string{
		"Keep tokens out of analytics, error tools and session replay",
		"Try a real mail through your audience's own gateways",
		"Name who is accountable for regional law",
		"Assent proves control of a mailbox at one moment, not identity or compliance",
	} {
		if !strings.Contains(checklist, words) {
			t.Errorf("the checklist lacks %q", words)
		}
	}
}

func TestSampleSettingsLoadAndTrustTheirProxy(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"debian/assent.toml", "compose/assent.toml", "fly/assent.fly.toml"} {
		cfg, err := config.Load(map[string]string{"ASSENT_CONFIG": checkout + "/deploy/" + file, "ASSENT_DATA_DIR": t.TempDir()})
		expect.NoError(t, err)
		if len(cfg.Warnings) > 0 || len(cfg.TrustedProxies) == 0 {
			t.Errorf("%s trusts %v, and warns of %q", file, cfg.TrustedProxies, cfg.Warnings)
		}
	}
}

func TestDockerIsSentAllOfTheProgramsSource(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", checkout+"/cmd/assent").Output()
	expect.NoError(t, err)
	allowed := read(t, checkout+"/.dockerignore")
	for name := range strings.FieldsSeq(string(packages)) {
		if rest, ours := strings.CutPrefix(name, "github.com/assent-mail/assent/"); ours {
			if folder, _, _ := strings.Cut(rest, "/"); !strings.Contains(allowed, "\n!"+folder+"\n") {
				t.Errorf(".dockerignore keeps %s out", rest)
			}
		}
	}
}
