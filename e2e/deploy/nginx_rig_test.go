package deploy_test

import (
	"crypto/x509"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// The rest of a host's nginx.conf. Its own logs take all that the shipped file lets through.
const nginxMain = `
daemon off;
master_process off;
pid nginx.pid;
error_log main-error.log warn;
events {}
http {
    access_log main-access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include assent.conf;
}`

var upstreamLine = regexp.MustCompile(`server 127\.0\.0\.1:8080(.*)\n`)

// nginx runs deploy/nginx.conf with other ports and paths.
type nginx struct {
	*daemon
	folder        string
	plain, secure string // URLs
	roots         *x509.CertPool
}

func startNginx(t *testing.T, replicas ...string) *nginx {
	t.Helper()
	folder, plain, secure := t.TempDir(), freeAddress(), freeAddress()
	var upstreams string
	for _, address := range replicas {
		upstreams += "server " + address + "${1}\n"
	}
	config := strings.NewReplacer(
		"listen 80", "listen "+plain, "listen [::]:80", "listen "+freeAddress(),
		"listen 443", "listen "+secure, "listen [::]:443", "listen "+freeAddress(),
		"/etc/letsencrypt/live/assent.example.org", folder, "/var/log/nginx", folder,
	).Replace(read(t, checkout+"/deploy/nginx.conf"))
	write(t, filepath.Join(folder, "assent.conf"), upstreamLine.ReplaceAllString(config, upstreams))
	write(t, filepath.Join(folder, "nginx.conf"), nginxMain)
	roots := writeCertificate(t, folder)

	cmd := exec.Command(requireEnv(t, "ASSENT_TEST_NGINX", "scripts/test"), "-p", folder, "-c", "nginx.conf")
	return &nginx{start(t, cmd, secure), folder, "http://" + plain, "https://" + secure, roots}
}

// stopAndReadLogs returns all that nginx has written anywhere.
func (n *nginx) stopAndReadLogs(t *testing.T) string {
	t.Helper()
	expect.NoError(t, n.stop())
	files, err := filepath.Glob(filepath.Join(n.folder, "*.log"))
	expect.NoError(t, err)
	logs := n.output.String()
	for _, file := range files {
		logs += read(t, file)
	}
	return logs
}
