package deploy_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// daemon is a program that listens.
type daemon struct {
	output harness.Logs
	// stop sends SIGTERM and waits for the end. It also runs when the test ends.
	stop func() error
}

func start(t *testing.T, cmd *exec.Cmd, address string) *daemon {
	t.Helper()
	d := &daemon{}
	cmd.Stdout, cmd.Stderr = &d.output, &d.output
	expect.NoError(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	d.stop = sync.OnceValue(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		return <-ended
	})
	t.Cleanup(func() {
		if err := d.stop(); t.Failed() {
			t.Logf("%s ended with %v, and printed:\n%.2000s", cmd, err, d.output.String())
		}
	})
	harness.Eventually(t, cmd.Path+" listens", func() bool {
		if len(ended) > 0 {
			t.Fatalf("%s did not start", cmd.Path)
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return d
}

// serve starts a replica of the real binary.
func serve(t *testing.T, d *harness.Deployment, address string, overrides ...string) *daemon {
	t.Helper()
	cmd := exec.Command(binary(), "serve")
	cmd.Env = append(append(program.Environ(d.Env), "ASSENT_LISTEN="+address), overrides...)
	return start(t, cmd, address)
}

var (
	firstPort  = 10_000 + rand.Int32N(9_000)
	portsTried atomic.Int32
)

// freeAddress is below the ports that the system hands out, so it stays free while its replica is down.
func freeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+portsTried.Add(1))
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// writeCertificate puts httptest's certificate for 127.0.0.1 into fullchain.pem and privkey.pem.
func writeCertificate(t *testing.T, folder string) *x509.CertPool {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	write(t, filepath.Join(folder, "privkey.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	write(t, filepath.Join(folder, "fullchain.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	return roots
}
