//go:build packages

package deploy_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	unitFile = "/usr/lib/systemd/system/assent.service"
	envFile  = "/etc/assent/assent.env"
	listen   = "127.0.0.1:8080"
	password = "p@ss/word $HOME & more"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func install(t *testing.T) {
	t.Helper()
	run(t, "dpkg", "--install", requireEnv(t, "ASSENT_TEST_DEB", "scripts/test-packages"))
}

func installAfresh(t *testing.T) {
	t.Helper()
	install(t)
	t.Cleanup(func() {
		run(t, "dpkg", "--purge", "assent")
		run(t, "rm", "-rf", "/etc/assent", "/var/lib/assent", "/var/backups/assent")
	})
}

// configure returns the variables that it has added to the package's own.
func configure(t *testing.T, relay *postfix, password string) []string {
	t.Helper()
	variables := []string{
		"ASSENT_ORIGIN=http://" + listen, "ASSENT_FROM=The Weekly <news@example.org>",
		"ASSENT_SMTP_URL=" + relay.url(password), "SSL_CERT_FILE=" + relay.authority(),
		// Unquoted in the file, where a shell would act on it.
		"ASSENT_SECRET_KEY=$HOME & `pwd` " + harness.SecretKey, "ASSENT_API_KEY=" + harness.APIKey,
	}
	write(t, envFile, read(t, envFile)+strings.Join(variables, "\n")+"\n")
	return variables
}

// startService stands in for systemd: the unit's command, user, folder and variables, without its sandbox.
func startService(t *testing.T, variables []string) *daemon {
	t.Helper()
	unit := func(key string) string {
		return regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(read(t, unitFile))[1]
	}
	cmd := exec.Command("setpriv", "--reuid", unit("User"), "--regid", unit("Group"), "--init-groups")
	cmd.Args = append(cmd.Args, strings.Fields(unit("ExecStart"))...)
	cmd.Dir, cmd.Env = unit("WorkingDirectory"), append(strings.Fields(unit("Environment")), variables...)
	return start(t, cmd, listen)
}

func TestThePackageRunsBothFlowsThroughPostfixAndKeepsTheLedgerWhenPurged(t *testing.T) {
	installAfresh(t)
	relay := startPostfix(t, password)
	variables := configure(t, relay, password)
	service := startService(t, variables)
	v := newVisitor("http://"+listen, nil)
	v.runBothFlows(t, func(email string) string { return relay.awaitLink(t, email) })

	expectProof := func() {
		t.Helper()
		if proof := run(t, "assentctl", "proof", ana); !strings.Contains(proof, "Send me The Weekly") {
			t.Errorf("the proof is:\n%s", proof)
		}
	}
	expectProof()
	expect.NoError(t, service.stop())

	run(t, "dpkg", "--purge", "assent")
	install(t)
	expectProof()
	startService(t, variables)
	v.expectConfirmed(t, ana)
}

func TestMailWaitsWhilePostfixRefusesTheLogin(t *testing.T) {
	installAfresh(t)
	relay := startPostfix(t, password)
	refused := startService(t, configure(t, relay, "mistyped"))
	newVisitor("http://"+listen, nil).subscribe(t, ana).Expect(t, http.StatusAccepted)
	harness.Eventually(t, "the refusal is logged", func() bool { return strings.Contains(refused.output.String(), "535 ") })
	expect.NoError(t, refused.stop())
	if len(relay.delivered(ana)) > 0 {
		t.Fatal("Postfix took a mail without a login")
	}

	startService(t, configure(t, relay, password))
	relay.awaitLink(t, ana)
}

func TestAssentctlWorksAsTheServicesUser(t *testing.T) {
	installAfresh(t)
	t.Setenv("ASSENT_DATABASE_URL", "the caller's own, which must not count")
	write(t, envFile, read(t, envFile)+"  ASSENT_MAIL = \"capture\"\r\n")
	server := start(t, exec.Command("assentctl", "serve"), listen)
	newVisitor("http://"+listen, nil).do(t, http.MethodGet, "/readyz", "").Expect(t, http.StatusOK)
	expect.NoError(t, server.stop())
	if owners := run(t, "stat", "--format=%U %a", "/var/lib/assent", "/var/lib/assent/assent.db", envFile); owners != "assent 700\nassent 600\nroot 600\n" {
		t.Errorf("the folder, the database and the settings belong to:\n%s", owners)
	}

	write(t, envFile, "# a comment\nASSENT_API_KEY='hunter2\n")
	output, err := exec.Command("assentctl", "version").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "line 2") || strings.Contains(string(output), "hunter2") {
		t.Errorf("an open quote gives %v: %s", err, output)
	}
}

func TestThePackageIsStampedAndItsUnitIsSound(t *testing.T) {
	installAfresh(t)
	packaged := run(t, "dpkg-query", "--show", "--showformat=${Version}", "assent")
	if got, want := run(t, "assent", "version"), fmt.Sprintf("assent v%s\n", strings.ReplaceAll(packaged, "~", "-")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if complaints := run(t, "systemd-analyze", "verify", unitFile); strings.Contains(complaints, "assent") {
		t.Error(complaints)
	}
	run(t, "systemd-analyze", "security", "--offline=true", "--threshold=17", unitFile) // an exposure of 1.7 out of 10
}

func TestInitWritesThePackagesSettingsAndLeavesTheDataToItsUser(t *testing.T) {
	installAfresh(t)
	flags := []string{"init", "--host=" + listen, "--name=Ana", "--list=Notes"}
	expect.Text(t, run(t, "assent", flags...), "systemctl enable --now assent", `data-list="notes"`)
	expect.Text(t, run(t, "assentctl", flags...), "Everything was set up already")
	expect.NoText(t, read(t, "/etc/assent/assent.toml"), "The Weekly", "env_file")
	expect.Equal(t, "root's files", run(t, "find", "/var/lib/assent", "!", "-user", "assent"), "")
	expect.Equal(t, "the variables' file", run(t, "stat", "--format=%U %a", envFile), "root 600\n")

	server := start(t, exec.Command("assentctl", "serve"), listen)
	expect.Text(t, newVisitor("http://"+listen, nil).do(t, http.MethodGet, "/", "").Body, "Send me Notes")
	harness.Eventually(t, "a backup is made", func() bool { return strings.Contains(server.output.String(), "/var/backups/assent/") })
}
