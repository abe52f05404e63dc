package harness

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"testing"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

// Replica is one running server.
type Replica struct {
	*Deployment
	// URL is where it listens, whatever its origin.
	URL       string
	InboxLink string
	// Store is its own connection to the database.
	Store store.Store
	// DB is a connection past the server, for a test that queries often. It stays open until the test ends.
	DB *sql.DB
	// Stop is what SIGTERM does. It also runs when the test ends.
	Stop func()
}

// Start deploys and starts one replica.
func Start(t testing.TB, db Database, options Options) *Replica {
	t.Helper()
	return Deploy(t, db, options).Start(t)
}

// StartTwo deploys and starts two replicas.
func StartTwo(t testing.TB, db Database, options Options) [2]*Replica {
	t.Helper()
	d := Deploy(t, db, options)
	return [2]*Replica{d.Start(t), d.Start(t)}
}

// Start starts another replica.
func (d *Deployment) Start(t testing.TB) *Replica {
	t.Helper()
	return d.StartWithStore(t, func(opened store.Store) store.Store { return shiftedStore{opened, d.Clock} })
}

// Stopped returns a replica that does not run until Restart is called.
func (d *Deployment) Stopped() *Replica { return &Replica{Deployment: d, Stop: func() {}} }

// Restart stops the replica if it runs, and starts it with the deployment's current settings.
func (r *Replica) Restart(t testing.TB) *Replica {
	t.Helper()
	r.Stop()
	*r = *r.Start(t)
	return r
}

// Reconfigure stops the replica, and returns a new one that has another assent.toml.
func (r *Replica) Reconfigure(t testing.TB, config string) *Replica {
	t.Helper()
	r.Stop()
	r.Configure(t, config)
	return r.Start(t)
}

// StartWithStore starts a replica on a store that the test wraps. The deployment's clock does not move it.
func (d *Deployment) StartWithStore(t testing.TB, wrap func(store.Store) store.Store) *Replica {
	t.Helper()
	cfg, err := config.Load(d.Env)
	if err != nil {
		t.Fatal(err)
	}
	d.seedSQLite(t)
	opened, err := server.OpenStore(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	db := wrap(opened)
	log := slog.New(httpreq.LogRequestIDs(slog.NewTextHandler(d.Logs, nil)))
	running, err := server.New(t.Context(), cfg, db, "test", log)
	if err != nil {
		_ = db.Close()
		t.Fatal(err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	r := &Replica{Deployment: d, URL: "http://" + running.Addr().String(), InboxLink: running.InboxLink}
	r.Store, r.DB = db, d.SQL(t)
	r.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("stopping the server: %v", err)
		}
		if err := db.Close(); err != nil {
			t.Errorf("closing the store: %v", err)
		}
	})
	t.Cleanup(r.Stop)
	return r
}
