package rig

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Cluster is a PostgreSQL server of the run's own, with its default durability.
type Cluster struct {
	rig              *Rig
	programs, folder string
	host, port       string
	// owner is nil unless we are root, as whom PostgreSQL refuses to run.
	owner   *syscall.Credential
	process *process
}

func (r *Rig) startPostgres() (err error) {
	c := &Cluster{rig: r, folder: filepath.Join(r.folder, "postgres"), host: r.host}
	address, err := r.freeAddress()
	if err != nil {
		return err
	}
	c.port = address[len(r.host)+1:]
	password := r.newSecret()
	if err := c.create(password); err != nil {
		return err
	}
	urlAt := func(address string) string {
		return "postgres://assent:" + password + "@" + address + "/postgres?sslmode=disable"
	}
	if r.DB, err = sql.Open("pgx", urlAt(address)+"&search_path=assent"); err != nil {
		return err
	}
	r.Cluster = c
	r.onClose(func() { _ = c.Crash() }) // nothing of it is kept
	if err := c.Start(context.Background()); err != nil {
		return err
	}
	if r.WrongTimes {
		if _, err := r.DB.Exec(replaceClock); err != nil {
			return err
		}
	}
	if err := r.startProxy(address); err != nil {
		return err
	}
	r.env = append(r.env, "ASSENT_DATABASE_URL="+urlAt(r.Proxy.listener.Addr().String()))
	return nil
}

func (c *Cluster) create(password string) (err error) {
	if c.programs, err = findPostgres(); err != nil {
		return err
	}
	passwordFile := filepath.Join(c.folder, "password")
	if err := errors.Join(os.Mkdir(c.folder, 0o700), os.WriteFile(passwordFile, []byte(password), 0o600)); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid) // both are numbers on Linux
		gid, _ := strconv.Atoi(nobody.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := errors.Join(os.Chown(c.folder, uid, gid), os.Chown(passwordFile, uid, gid)); err != nil {
			return err
		}
	}
	initdb := c.command("initdb", "--username=assent", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// findPostgres looks where scripts/test does.
func findPostgres() (folder string, err error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	cache, _ := os.UserCacheDir() // without one, nothing has been unpacked
	for _, pattern := range []string{"/usr/lib/postgresql/*", "/usr/pgsql-*", cache + "/assent/debian/usr/lib/postgresql/*"} {
		if found, _ := filepath.Glob(pattern + "/bin/initdb"); len(found) > 0 {
			return filepath.Dir(found[0]), nil
		}
	}
	return "", errors.New("PostgreSQL's initdb is not installed; scripts/faults installs it")
}

func (c *Cluster) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.programs, name), append([]string{"-D", "data"}, args...)...)
	cmd.Dir, cmd.Env = c.folder, []string{"LC_ALL=C", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.SysProcAttr = tiedToUs(syscall.SIGQUIT)
	cmd.SysProcAttr.Credential = c.owner
	return cmd
}

// Start returns once the server has recovered and answers.
func (c *Cluster) Start(ctx context.Context) (err error) {
	logPath := filepath.Join(c.rig.folder, "postgres.log")
	// A checkpoint's sizes often have six digits, which the checker would take for a mailed code.
	server := c.command("postgres", "-h", c.host, "-p", c.port, "-k", "", "-c", "log_checkpoints=off")
	if c.process, err = launch(server, logPath); err != nil {
		return err
	}
	if err := Await(ctx, patience, func() error { return c.rig.DB.PingContext(ctx) }); err != nil {
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, lastOf(logPath))
	}
	return nil
}

// Crash ends every process of the server at once. What it has not written out is lost, and the next start replays its log.
func (c *Cluster) Crash() error {
	if c.process == nil {
		return nil
	}
	return c.process.end(syscall.SIGQUIT)
}
