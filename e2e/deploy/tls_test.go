package deploy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func deployWithTLS(t *testing.T, authority *pebble) *harness.Deployment {
	t.Helper()
	return harness.DeployEmpty(t, harness.SQLite, harness.Public(harness.Weekly).With("ASSENT_TLS", "auto").
		With("ASSENT_ACME_URL", authority.directory).With("SSL_CERT_FILE", authority.ownCertificate))
}

// servedSerial returns the number of the certificate that a new connection gets, and fails if it does not verify.
func servedSerial(authority *pebble, address string) (string, error) {
	conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: authority.roots, ServerName: "news.example.org"})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0].SerialNumber.String(), nil
}

func TestTheCertificateIsFetchedAndKeptOverARestart(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	authority := startPebble(t, address)
	d := deployWithTLS(t, authority)
	server := serve(t, d, address)
	harness.Eventually(t, "a certificate has come with no visitor", func() bool {
		return strings.Contains(server.output.String(), "serving HTTPS")
	})
	first, err := servedSerial(authority, address)
	expect.NoError(t, err)

	v := newVisitor(harness.Origin, nil)
	v.client.Transport = authority.transportTo(address)
	v.runBothFlows(t, func(email string) string { return d.SMTP.Wait(t, email).Link })
	expect.Text(t, v.do(t, http.MethodGet, "/", "").Header.Get("Strict-Transport-Security"), "max-age")
	v.do(t, http.MethodGet, "http://news.example.org/", "").Expect(t, http.StatusBadRequest)
	expect.NoError(t, server.stop())
	expect.NoText(t, server.output.String(), "handshake")

	_ = authority.stop() // It has no handler for the signal.
	serve(t, d, address)
	again, err := servedSerial(authority, address)
	expect.NoError(t, err)
	expect.Equal(t, "the certificate after a restart", again, first)
}

func TestACertificateNearItsEndIsRenewedByItself(t *testing.T) {
	t.Parallel()
	address := freeAddress()
	authority := startPebble(t, address)
	d := deployWithTLS(t, authority)
	kept := filepath.Join(d.Env["ASSENT_DATA_DIR"], "certificates", "127.0.0.1", "news.example.org")
	expect.NoError(t, os.MkdirAll(filepath.Dir(kept), 0o700))
	old := oldCertificate(t)
	write(t, kept, old)

	serve(t, d, address)
	harness.Eventually(t, "the authority's certificate is served", func() bool {
		_, err := servedSerial(authority, address)
		return err == nil
	})
	expect.Equal(t, "the old one is still kept", read(t, kept) == old, false)
}

// oldCertificate returns a key and a certificate that has 10 of its 90 days left.
func oldCertificate(t *testing.T) string {
	t.Helper()
	const day = 24 * time.Hour
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	expect.NoError(t, err)
	leaf := &x509.Certificate{
		DNSNames: []string{"news.example.org"}, NotBefore: time.Now().Add(-80 * day), NotAfter: time.Now().Add(10 * day),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, leaf, leaf, key.Public(), key)
	expect.NoError(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	expect.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

func TestAServerThatTheAuthorityCannotReachSaysWhatToCheck(t *testing.T) {
	t.Parallel()
	server := serve(t, deployWithTLS(t, startPebble(t, freeAddress())), freeAddress())
	harness.Eventually(t, "the failure is logged", func() bool {
		return strings.Contains(server.output.String(), "The DNS records of news.example.org must lead to this server")
	})
	expect.NoError(t, server.stop())
}
