package deploy_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/setup"
)

// newServer is an empty folder, and an empty account at the fake of Resend.
type newServer struct {
	folder string
	env    []string
	resend *resendtest.Fake
}

const sendOnlyKey = "re_send"

func startEmpty(t *testing.T) *newServer {
	t.Helper()
	// The doctor asks the origin for its health. Through this proxy, that needs no DNS and leaves no machine.
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	fake, url := harness.ServeResend(t, resendtest.Options{SendOnlyKey: sendOnlyKey})
	return &newServer{t.TempDir(), []string{"ASSENT_RESEND_BASE_URL=" + url, "HTTPS_PROXY=" + nowhere.URL}, fake}
}

func (s *newServer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(), args...)
	cmd.Dir, cmd.Env = s.folder, s.env
	return cmd
}

func (s *newServer) init(t *testing.T, exit int, typed string, args ...string) string {
	t.Helper()
	cmd := s.command(append([]string{"init"}, args...)...)
	cmd.Stdin = strings.NewReader(typed)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("init %q ended with %v, want exit code %d:\n%s", args, err, exit, output)
	}
	expect.NoText(t, string(output), resendtest.APIKey, resendtest.WebhookSecret, "hunter2")
	return string(output)
}

func (s *newServer) settings(t *testing.T) string {
	t.Helper()
	return read(t, filepath.Join(s.folder, "assent.toml")) + read(t, filepath.Join(s.folder, "assent.env"))
}

// created counts the requests that made something at Resend.
func (s *newServer) created() map[string]int {
	counts := map[string]int{}
	for _, request := range s.resend.Requests() {
		if request.Method == http.MethodPost && request.Status/100 == 2 && strings.Count(request.Path, "/") == 1 {
			counts[request.Path]++
		}
	}
	return counts
}

var (
	oneOfEach = map[string]int{"/topics": 1, "/segments": 1, "/webhooks": 1, "/domains": 1}
	allFlags  = []string{
		"--host=news.example.org", "--name=Ana's Café", "--resend-key=" + resendtest.APIKey, "--from=ana@example.org",
		"--list=Café Notes", "--site=www.example.org/about",
	}
)

func TestInitLeadsFromAnEmptyFolderToAConfirmedReaderOverHTTPS(t *testing.T) {
	t.Parallel()
	s, address := startEmpty(t), freeAddress()
	typed := []string{"news.example.org", "", "Ana's Café", resendtest.APIKey, "ana@example.org", "Café Notes", "", "www.example.org"}
	printed := s.init(t, 0, strings.Join(typed, "\n"))
	expect.Text(t, printed, "resend._domainkey", "feedback-smtp", "assent serve",
		`<script src="https://news.example.org/embed.js" data-list="cafe-notes" async></script>`)
	expect.NoText(t, printed, "links1.resend-dns.com")
	expect.Equal(t, "what was made at Resend", s.created(), oneOfEach)
	secrets, err := os.Stat(filepath.Join(s.folder, "assent.env"))
	expect.NoError(t, err)
	expect.Equal(t, "the mode of assent.env", secrets.Mode(), 0o600)

	s.resend.PublishDNS()
	authority := startPebble(t, address)
	s.env = append(s.env, "ASSENT_LISTEN="+address,
		"ASSENT_ACME_URL="+authority.directory, "SSL_CERT_FILE="+authority.ownCertificate)
	server := start(t, s.command("serve"), address)
	harness.Eventually(t, "there is a certificate and a backup", func() bool {
		output := server.output.String()
		return strings.Contains(output, "serving HTTPS") && strings.Contains(output, "wrote and checked a backup")
	})
	v := newVisitor(harness.Origin, nil)
	v.client.Transport = authority.transportTo(address)

	token := regexp.MustCompile(`/console/sign-in/link\?(token=\S+)`).FindStringSubmatch(printed)
	v.do(t, http.MethodGet, token[0], "").Expect(t, http.StatusOK)
	console := v.do(t, http.MethodPost, "/console/sign-in/link", token[1], "Content-Type", "application/x-www-form-urlencoded")
	expect.Text(t, console.Expect(t, http.StatusOK).Body, "Overview", "Café Notes")

	signup := v.subscribe(t, ben, "Origin", "https://www.example.org").Expect(t, http.StatusAccepted)
	expect.Equal(t, "the site that may show the form", signup.Header.Get("Access-Control-Allow-Origin"), "https://www.example.org")
	harness.Eventually(t, "the mail is sent", func() bool { return len(s.resend.Mails()) > 0 })
	v.confirm(t, regexp.MustCompile(`https://news\.example\.org/\S+token=\S+`).FindString(s.resend.Mails()[0].Text))
	harness.Eventually(t, "the reader is a contact", func() bool { return s.created()["/contacts"] == 1 })
}

func TestInitAgainMakesNothingTwiceAndReplacesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	s := startEmpty(t)
	s.init(t, 0, "", allFlags...)
	before := s.settings(t)
	expect.Text(t, s.init(t, 0, "", allFlags...), "Everything was set up already", "resend._domainkey")
	for _, flag := range []string{"--host=other.example.org", "--name=Other", "--from=other@example.org", "--tls=proxy"} {
		expect.Text(t, s.init(t, 1, "", flag), "--overwrite", "Nothing was changed")
	}
	expect.Text(t, s.init(t, 1, "", "--list=Café Notes", "--consent-text=Other."), "--consent-text differs")

	s.resend.PublishDNS()
	var result setup.Result
	expect.NoError(t, json.Unmarshal([]byte(s.init(t, 0, "", "--json")), &result))
	expect.Equal(t, "changes", result.Changes, []string{})
	expect.Equal(t, "missing records", result.MissingRecords, []resend.DNSRecord{})
	for _, finding := range result.Findings {
		if finding.Fix != "" && finding.Check != "origin" {
			t.Errorf("the doctor finds %+v", finding)
		}
	}
	expect.Equal(t, "the settings", s.settings(t), before)
	expect.Equal(t, "what was made at Resend", s.created(), oneOfEach)

	s.init(t, 0, "", "--from=Other <other@example.org>", "--overwrite")
	expect.Equal(t, "the settings", s.settings(t), strings.Replace(before, `"Ana’s Café" <ana@`, "Other <other@", 1))

	// The second name must not be taken for a change of the first.
	for _, name := range []string{"Новости", "ニュース"} {
		expect.Text(t, s.init(t, 0, "", "--list="+name), "Saved the list "+name)
	}
}

func TestInitLinksTheListOnceTheKeyHasFullAccess(t *testing.T) {
	t.Parallel()
	s := startEmpty(t)
	expect.Text(t, s.init(t, 0, "", append(slices.Clone(allFlags), "--resend-key="+sendOnlyKey)...), "can only send")

	// The key is saved by the run that fails, and so is not new to the one that goes on from there.
	flags := []string{"--resend-key=" + resendtest.APIKey, "--overwrite"}
	s.resend.Script(resendtest.Unavailable().On(http.MethodPost, "/topics"))
	expect.Text(t, s.init(t, 1, "", flags...), "Run this again")
	s.init(t, 0, "", flags...)
	expect.Equal(t, "what was made at Resend", s.created(), oneOfEach)
}

func TestInitWritesNothingAfterABadAnswer(t *testing.T) {
	t.Parallel()
	s := startEmpty(t)
	expect.Text(t, s.init(t, 1, ""), "--host is required")
	for flag, words := range map[string]string{
		"--host=news example.org": "--host must be a host name", "--host=192.0.2.1": "needs an https origin with a domain name",
		"--name=a\nb": "--name must be one line", "--from=ana": "--from must be one address",
		"--resend-key=re_hunter2": "--resend-key could not be used", "--smtp-url=http://ana:hunter2@127.0.0.1": "--smtp-url cannot be used",
		"--list-key=Big": "lower-case", "--tls=yes": "auto or proxy", "--site=*.example.org": "--site must be",
	} {
		expect.Text(t, s.init(t, 1, "", append(slices.Clone(allFlags), flag)...), words, "Nothing was changed")
	}
	files, err := os.ReadDir(s.folder)
	expect.NoError(t, err)
	expect.Equal(t, "files, and things made at Resend", len(files)+len(s.created()), 0)
}

func TestInitKeepsADeploymentThatWasSetUpByHand(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d, s := harness.DeployEmpty(t, db, harness.Public("name = \"Mine\" # by hand\n"+harness.Weekly)), startEmpty(t)
		for name, value := range d.Env {
			s.env = append(s.env, name+"="+value)
		}
		before := read(t, d.Env["ASSENT_CONFIG"])
		expect.Text(t, s.init(t, 1, "", "--name=Other", "--overwrite"), "change it there")
		expect.Text(t, s.init(t, 1, "", "--from=other@example.org", "--overwrite"), "ASSENT_FROM is set outside")
		printed := s.init(t, 0, "")
		added, kept := strings.CutPrefix(read(t, d.Env["ASSENT_CONFIG"]), before)
		expect.Equal(t, "the file is kept, and has backups", []bool{kept, strings.Contains(added, "[backup]")}, []bool{true, db == harness.SQLite})

		// The link signs in once, and only by its button.
		server := d.Start(t)
		link := regexp.MustCompile(`/console/sign-in/link\?token=(\S+)`).FindStringSubmatch(printed)
		server.Browser(t).With("Cookie", "assent_console="+link[1]).Open("/console").ExpectAt("/console/sign-in")
		server.Browser(t).Open(link[0])
		owner := server.Browser(t)
		owner.Open(link[0]).Press().ExpectAt("/console")
		d.Clock.Advance(time.Minute)
		server.Browser(t).Open(link[0]).Press().Says(http.StatusUnauthorized, "has been used")
		owner.Open(link[0]).Press().ExpectAt("/console")
	})
}

func TestInitKeepsAListsTranslationsAndWelcome(t *testing.T) {
	t.Parallel()
	d, s := harness.DeployEmpty(t, harness.SQLite, harness.Public("")), startEmpty(t)
	for name, value := range d.Env {
		s.env = append(s.env, name+"="+value)
	}
	server := d.Start(t)
	saved := server.PutList(t, "tips", harness.Object{
		"name": "Tips", "locale": "fr", "welcome_template": "welcome",
		"translations": harness.Object{"de": harness.Object{"consent_text": "Ja."}},
	}).Expect(t, http.StatusCreated).Body

	s.init(t, 0, "", "--name=Ana", "--list=Tips")
	expect.Equal(t, "the list", server.Read(t, "/v1/lists/tips").Body, saved)
}
