// Package rig runs the assent binary among its database and providers, all on
// loopback, and has a handle to break each of them.
package rig

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
)

// Setup is a deployment. The lists are synced to Resend's fake in each.
type Setup struct {
	Name           string
	Postgres, SMTP bool
	Replicas       int
	// Mixed adds listmonk, and the people who mix all features.
	Mixed bool
	// Flooded keeps the default allowance for signups, and has one network flood the form.
	Flooded bool
	// WrongTimes lets the database's clock jump. It needs Mixed.
	WrongTimes bool
	// Earlier is the program of an earlier release, which runs until the upgrade.
	Earlier string
}

// Setups are those of the fault run.
var Setups = []Setup{
	{Name: "postgres-resend", Postgres: true, Replicas: 2},
	{Name: "postgres-smtp", Postgres: true, SMTP: true, Replicas: 2},
	{Name: "sqlite-resend", Replicas: 1},
	{Name: "sqlite-smtp", SMTP: true, Replicas: 1},
}

// Rig is a running deployment.
type Rig struct {
	Setup
	History *history.History
	// APIKey may do everything. ReadKey only reads, and is there once CreateReadKey has run.
	APIKey, ReadKey string
	// DB reads the database directly.
	DB *sql.DB

	Replicas []*Replica
	// Cluster and Proxy are nil with SQLite, and Relay unless the mail goes by SMTP.
	Cluster *Cluster
	Proxy   *Proxy
	Relay   *smtptest.Server
	Resend  *Resend
	Notices *Notices
	// Listmonk is nil unless the set-up is Mixed.
	Listmonk *Listmonk
	Endpoint *Endpoint
	// Refusing says that the next new address should be unreachable.
	Refusing atomic.Bool
	// Behind says that the outbox has overdue work. Only a Mixed set-up looks.
	Behind atomic.Bool
	// Outdated says that the earlier release is still running.
	Outdated atomic.Bool

	program, folder string
	// host is a loopback address of the rig's own, where no outgoing connection can take the port of a server that is down.
	host     string
	env      []string
	secrets  []string
	cleanups []func()
	// chores end the work that writes to the history.
	chores []func()
}

// Start keeps all its files in folder, which must be new.
func Start(program, folder string, setup Setup) (_ *Rig, err error) {
	r := &Rig{
		Setup: setup, History: history.New(), program: program, folder: folder,
		host: fmt.Sprintf("127.%d.%d.%d", 1+mathrand.N(254), mathrand.N(256), 1+mathrand.N(254)),
	}
	r.APIKey = r.newSecret()
	r.Outdated.Store(setup.Earlier != "")
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if err := os.Mkdir(folder, 0o711); err != nil {
		return nil, err
	}
	for _, start := range []func() error{r.startDatabase, r.startResend, r.startListmonk, r.startEndpoint, r.startPost, r.configure, r.startReplicas} {
		if err := start(); err != nil {
			return nil, err
		}
	}
	r.startNotices()
	if r.Mixed {
		r.every(time.Second, r.watchBacklog)
	}
	return r, nil
}

// Close stops all that the rig has started. The files stay.
func (r *Rig) Close() {
	r.Quiet()
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func (r *Rig) onClose(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *Rig) newSecret() string {
	r.secrets = append(r.secrets, rand.Text()+rand.Text())
	return r.secrets[len(r.secrets)-1]
}

// Secrets are the keys and passwords in the settings.
func (r *Rig) Secrets() []string { return r.secrets }

// Logs are the files that hold what the replicas and PostgreSQL printed, and the metrics.
func (r *Rig) Logs() []string {
	logs, _ := filepath.Glob(filepath.Join(r.folder, "*.log")) // the pattern is valid
	return logs
}

// SQLitePath is the database's file.
func (r *Rig) SQLitePath() string { return filepath.Join(r.folder, "data", "assent.db") }

func (r *Rig) freeAddress() (string, error) {
	listener, err := net.Listen("tcp", r.host+":0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (r *Rig) startDatabase() (err error) {
	r.env = append(r.env, "ASSENT_DATA_DIR="+filepath.Dir(r.SQLitePath()))
	if r.Postgres {
		err = r.startPostgres()
	} else {
		r.DB, err = sql.Open("sqlite", "file:"+r.SQLitePath()+"?mode=ro&_pragma=busy_timeout(30000)")
	}
	if err == nil {
		// A connection that stayed open would spare SQLite its recovery after a kill.
		r.DB.SetMaxIdleConns(0)
		r.onClose(func() { r.DB.Close() })
	}
	return err
}

// Refuse makes the provider refuse a recipient for good, in words that do not suppress the address.
func (r *Rig) Refuse(address string) {
	if r.SMTP {
		r.Relay.RefuseRecipient(address, "550 5.2.1 <"+address+">: Mailbox disabled")
	} else {
		r.Resend.Block(address)
	}
}

// Stop ends the replicas as an operator would, after noting their metrics.
func (r *Rig) Stop() (err error) {
	for _, replica := range r.Replicas {
		err = errors.Join(err, replica.saveMetrics(), replica.Terminate())
	}
	return err
}
