//go:build packages

package deploy_test

import (
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// It takes mail only over TLS and after a login, keeps example.org's in a folder, and relays none.
const postfixMain = `
compatibility_level = 3.6
myhostname = mail.example.org
inet_interfaces = loopback-only
inet_protocols = ipv4
queue_directory = FOLDER/queue
data_directory = FOLDER/data
maillog_file = /dev/stdout
mydestination =
alias_maps =
default_transport = error
virtual_mailbox_domains = example.org
virtual_mailbox_base = FOLDER/mail
virtual_mailbox_maps = inline:{ana@example.org=ana@example.org/, ben@example.org=ben@example.org/}
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
smtpd_tls_security_level = encrypt
smtpd_tls_chain_files = FOLDER/privkey.pem, FOLDER/fullchain.pem
smtpd_tls_received_header = yes
smtpd_sasl_auth_enable = yes
smtpd_sasl_local_domain = $myhostname
smtpd_sasl_authenticated_header = yes
smtpd_relay_restrictions = permit_sasl_authenticated, reject
smtpd_peername_lookup = no
cyrus_sasl_config_path = FOLDER/config/sasl
`

const postfixMaster = `
ADDRESS  inet       n - n -     - smtpd
cleanup  unix       n - n -     0 cleanup
qmgr     unix       n - n -     1 qmgr
tlsmgr   unix       - - n -     1 tlsmgr
rewrite  unix       - - n -     - trivial-rewrite
bounce   unix       - - n -     0 bounce
defer    unix       - - n -     0 bounce
error    unix       - - n -     - error
virtual  unix       - n n -     - virtual
anvil    unix       - - n -     1 anvil
proxymap unix       - - n -     - proxymap
postlog  unix-dgram n - n -     1 postlogd
`

const postfixSASL = `
pwcheck_method: auxprop
auxprop_plugin: sasldb
sasldb_path: FOLDER/users.db
mech_list: PLAIN LOGIN
`

type postfix struct {
	*daemon
	folder, address string
}

func startPostfix(t *testing.T, password string) *postfix {
	t.Helper()
	// Not t.TempDir, whose parent only this user may enter.
	folder, err := os.MkdirTemp("", "postfix")
	expect.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	p := &postfix{folder: folder, address: freeAddress()}

	config := filepath.Join(folder, "config")
	run(t, "install", "-d", folder, config+"/sasl", folder+"/queue")
	run(t, "install", "-d", "--owner=65534", folder+"/mail")
	fill := strings.NewReplacer("FOLDER", folder, "ADDRESS", p.address).Replace
	write(t, config+"/main.cf", fill(postfixMain))
	write(t, config+"/master.cf", fill(postfixMaster))
	write(t, config+"/sasl/smtpd.conf", fill(postfixSASL))
	writeCertificate(t, folder)
	addUser := exec.Command("saslpasswd2", "-p", "-c", "-f", folder+"/users.db", "-u", "mail.example.org", "news")
	addUser.Stdin = strings.NewReader(password)
	expect.NoError(t, addUser.Run())
	run(t, "chmod", "-R", "a+rX", config, folder+"/users.db", p.authority())
	run(t, "postfix", "-c", config, "check") // makes the queue's folders

	p.daemon = start(t, exec.Command("/usr/lib/postfix/sbin/master", "-c", config, "-s"), p.address)
	return p
}

func (p *postfix) authority() string { return filepath.Join(p.folder, "fullchain.pem") }

func (p *postfix) url(password string) string {
	return (&url.URL{Scheme: "smtp", User: url.UserPassword("news", password), Host: p.address}).String()
}

func (p *postfix) delivered(email string) []string {
	files, _ := filepath.Glob(filepath.Join(p.folder, "mail", email, "new", "*")) // the pattern is well formed
	return files
}

// awaitLink also checks, by Postfix's own account, how the mail came.
func (p *postfix) awaitLink(t *testing.T, email string) string {
	t.Helper()
	harness.Eventually(t, "Postfix has delivered to "+email, func() bool { return len(p.delivered(email)) > 0 })
	message, err := mail.ReadMessage(strings.NewReader(read(t, p.delivered(email)[0])))
	expect.NoError(t, err)
	// RFC 3848: S is STARTTLS, and A is a login.
	if received := message.Header.Get("Received"); !strings.Contains(received, "with ESMTPSA") {
		t.Errorf("the mail was received %s", received)
	}
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	expect.NoError(t, err)
	part, err := multipart.NewReader(message.Body, parameters["boundary"]).NextPart()
	expect.NoError(t, err)
	text, err := io.ReadAll(part)
	expect.NoError(t, err)
	return regexp.MustCompile(`(?m)^http\S+`).FindString(string(text))
}
