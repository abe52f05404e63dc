// Package autotls fetches and renews the certificate of one host, by ACME's TLS-ALPN-01 challenge (RFC 8737).
package autotls

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// autocert remembers a failure for a minute. Let's Encrypt allows five failed validations in an hour, and one
	// more every 12 minutes.
	firstRetry, slowestRetry = time.Minute + time.Second, 15 * time.Minute
	checkEvery               = time.Hour
	// handshakeWait is how long a visitor who comes right after the start waits for the certificate.
	handshakeWait = 4 * time.Second
)

var errNoCertificate = errors.New("there is no certificate yet")

// Certificate is the host's certificate, through all its renewals.
type Certificate struct {
	host    string
	manager *autocert.Manager
	log     *slog.Logger
	// obtained is closed once there is a certificate.
	obtained chan struct{}
	problem  atomic.Pointer[error]
}

// New keeps the account and the certificate below dataDir. Each authority has its own folder, so that the
// certificate of a trial is not served after a change to the real authority.
func New(host string, directory *url.URL, dataDir string, log *slog.Logger) *Certificate {
	return &Certificate{host: host, log: log, obtained: make(chan struct{}), manager: &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(host),
		Cache:      autocert.DirCache(filepath.Join(dataDir, "certificates", directory.Hostname())),
		Client:     &acme.Client{DirectoryURL: directory.String(), UserAgent: "assent"},
	}}
}

// TLSConfig leaves HTTP/2 out, because the server's limits count on one request for each connection.
func (c *Certificate) TLSConfig() *tls.Config {
	return &tls.Config{GetCertificate: c.forHandshake, NextProtos: []string{"http/1.1", acme.ALPNProto}}
}

// forHandshake never orders a certificate, or any visitor could use up the tries that the authority allows.
func (c *Certificate) forHandshake(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) {
		return c.manager.GetCertificate(hello)
	}
	select {
	case <-c.obtained:
		return c.current()
	case <-time.After(handshakeWait):
		return nil, errNoCertificate
	}
}

// current orders a certificate if none is kept. It always asks for ECDSA, so that there is only one.
func (c *Certificate) current() (*tls.Certificate, error) {
	return c.manager.GetCertificate(&tls.ClientHelloInfo{
		ServerName: c.host, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256},
	})
}

// Problem says why there is no certificate, or that its renewal is overdue. It is nil if all is well.
func (c *Certificate) Problem() error {
	if problem := c.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

// Run gets the first certificate, and then watches autocert's renewals, which fail silently. It returns when ctx
// ends, or when an order that was in flight then is over.
func (c *Certificate) Run(ctx context.Context) {
	announce := sync.OnceFunc(func() {
		close(c.obtained)
		c.log.Info("serving HTTPS", "host", c.host)
	})
	for retry := firstRetry; ; retry = min(2*retry, slowestRetry) {
		rest := retry
		certificate, err := c.current()
		if err == nil {
			announce()
			rest, err = checkEvery, checkRenewed(certificate.Leaf, time.Now())
		}
		if err != nil {
			err = fmt.Errorf("%w. The DNS records of %s must lead to this server, and port 443 must be open", err, c.host)
			c.log.Error("the certificate could not be fetched, and will be tried again", "error", err)
		}
		c.problem.Store(&err)
		if !outbox.Sleep(ctx, rest) {
			return
		}
	}
}

// checkRenewed fails once half of the time for renewing has passed. That time is the last third of a certificate's
// life, and at most 30 days.
func checkRenewed(leaf *x509.Certificate, now time.Time) error {
	renewing := min(leaf.NotAfter.Sub(leaf.NotBefore)/3, 30*24*time.Hour)
	if leaf.NotAfter.Sub(now) > renewing/2 {
		return nil
	}
	return fmt.Errorf("the certificate ends on %s and has not been renewed", leaf.NotAfter.UTC().Format(time.DateOnly))
}
