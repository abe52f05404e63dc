package pgtest

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Round robin moves a client between server connections as often as it can, so
// that reliance on session state shows. The rest is PgBouncer's default.
const pgBouncerSettings = `
[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
`

// untilInputCloses runs its arguments and kills them when standard input
// closes. That also happens when a test binary dies without cleaning up.
const untilInputCloses = `exec 3<&0; (trap '' HUP INT TERM; read -r _ <&3; kill -9 $$) & exec "$@"`

// ThroughPgBouncer starts a PgBouncer in transaction mode in front of the
// database and returns the URL that leads through it. It stops at clean-up.
func ThroughPgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program := requireEnv(t, "ASSENT_TEST_PGBOUNCER")
	database := parseURL(t, databaseURL)
	address := freeAddress(t)
	dir := writeSettings(t, database, address.Port)

	cmd := exec.Command("sh", "-c", untilInputCloses, "sh", program, "pgbouncer.ini")
	cmd.Dir = dir
	if os.Geteuid() == 0 { // PgBouncer refuses to run as root
		giveToNobody(t, dir)
		cmd.Args = append(cmd.Args, "--user=nobody")
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()
	cmd.Stderr = log
	input, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait() // always reports the kill
	})

	database.Host = address.String()
	if err := awaitDatabase(database.String()); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("PgBouncer does not answer: %v\n%s", err, output)
	}
	return database.String()
}

func freeAddress(t testing.TB) *net.TCPAddr {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

// writeSettings returns a folder that holds PgBouncer's two files.
func writeSettings(t testing.TB, database *url.URL, port int) string {
	t.Helper()
	// Not t.TempDir, whose parent only this user may enter.
	dir, err := os.MkdirTemp("", "pgbouncer")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })

	password, _ := database.User.Password()
	for name, content := range map[string]string{
		"pgbouncer.ini": fmt.Sprintf(pgBouncerSettings, database.Hostname(), cmp.Or(database.Port(), "5432"), port),
		"users.txt":     fmt.Sprintf("%q %q\n", database.User.Username(), password),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func giveToNobody(t testing.TB, dir string) {
	t.Helper()
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	check(t, os.Chown(dir, uid, -1))
}

func awaitDatabase(databaseURL string) error {
	deadline := time.Now().Add(patience)
	for {
		err := execute(databaseURL, "SELECT 1")
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("start PgBouncer: %v", err)
	}
}
