package deploy_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// pebble is Let's Encrypt's test authority. For it, every name leads to 127.0.0.1.
type pebble struct {
	*daemon
	directory string
	// ownCertificate is the file with which a client trusts the directory.
	ownCertificate string
	// roots verify the certificates that it issues.
	roots *x509.CertPool
}

// startPebble validates at the port of serverAddress.
func startPebble(t *testing.T, serverAddress string) *pebble {
	t.Helper()
	folder, address, management := t.TempDir(), freeAddress(), freeAddress()
	trusted := writeCertificate(t, folder)
	_, port, _ := net.SplitHostPort(serverAddress)
	write(t, filepath.Join(folder, "pebble.json"), fmt.Sprintf(`{"pebble": {
		"listenAddress": %q, "managementListenAddress": %q, "certificate": "fullchain.pem", "privateKey": "privkey.pem",
		"tlsPort": %s}}`, address, management, port))
	cmd := exec.Command(requireEnv(t, "ASSENT_TEST_PEBBLE", "scripts/test"), "-config", "pebble.json", "-dnsserver", serveDNS(t))
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0")
	p := &pebble{
		daemon: start(t, cmd, management), directory: "https://" + address + "/dir",
		ownCertificate: filepath.Join(folder, "fullchain.pem"), roots: x509.NewCertPool(),
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}
	reply, err := client.Get("https://" + management + "/roots/0")
	expect.NoError(t, err)
	defer reply.Body.Close()
	root, err := io.ReadAll(reply.Body)
	expect.NoError(t, err)
	p.roots.AppendCertsFromPEM(root)
	return p
}

// transportTo reaches one address whatever the URL's host, and trusts only this authority.
func (p *pebble) transportTo(address string) *http.Transport {
	return &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: p.roots}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

// serveDNS answers every question for an A record with 127.0.0.1, and returns its address.
func serveDNS(t *testing.T) string {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	expect.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, asker, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:size]) != nil || len(message.Questions) != 1 {
				continue
			}
			message.Response = true
			if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			answer, _ := message.Pack() // The question has just been unpacked.
			_, _ = socket.WriteTo(answer, asker)
		}
	}()
	return socket.LocalAddr().String()
}
