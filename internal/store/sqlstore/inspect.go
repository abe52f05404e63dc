package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/assent-mail/assent/internal/store"
)

// Inspection is what a start would find in a database. Making one writes nothing,
// so a newer binary can look at the database of an older one that is running.
type Inspection struct {
	// Version is the schema's, or zero before the first start. Known is the newest that this binary has.
	Version, Known int64
	// DataKey is wrapped, and nil until a start has stored it.
	DataKey []byte
	// HomeEntry is the value of store.HomeEntry. Home is what that holds in a database that was never copied.
	HomeEntry, Home string
	// Wordings and Lists are the values of store.WordingsEntry and store.ListsEntry, or empty.
	Wordings, Lists string
	// DamagedEntries names the entries that cannot be decoded.
	DamagedEntries []string
	// ReadOnly says that the database takes no writes from this user.
	ReadOnly bool
	// Obstacle is nil unless the database cannot be brought to the known version.
	Obstacle *Obstacle

	hasMigrationsTable bool
}

// Outdated reports whether an older release has made the database, and so may be running on it.
func (i Inspection) Outdated() bool { return i.Version > 0 && i.Version < i.Known }

// Restored reports whether the database has been brought back from a copy, and that restore is not finished.
func (i Inspection) Restored() bool { return i.HomeEntry != i.Home }

// Obstacle is a reason not to start that the operator can remove. Both fields are whole sentences.
type Obstacle struct{ Cause, Fix string }

func (o *Obstacle) Error() string { return o.Cause + " " + o.Fix }

// Querier is a database or a transaction.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Inspect reads a database of any schema version. hasTable is a query of whether
// the table named by $1 exists, and home is the Dialect's expression.
func (m Migrations) Inspect(ctx context.Context, db Querier, hasTable, home string) (found Inspection, err error) {
	found.Known = m.Latest()
	err = db.QueryRowContext(ctx, hasTable, MigrationsTable).Scan(&found.hasMigrationsTable)
	if err != nil || !found.hasMigrationsTable {
		return found, err
	}
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+MigrationsTable).Scan(&found.Version)
	if err != nil || found.Version == 0 {
		return found, err
	}
	if found.Version > found.Known {
		found.Obstacle = &Obstacle{
			Cause: fmt.Sprintf("The database has schema version %d, and this Assent knows only %d.",
				found.Version, found.Known),
			Fix: "A newer Assent has upgraded it, so run a newer one.",
		}
	}
	err = db.QueryRowContext(ctx, `SELECT (SELECT wrapped FROM data_key), coalesce((SELECT value FROM marks WHERE name = $1), ''),
		coalesce((SELECT value FROM marks WHERE name = $2), ''), value, `+home+` FROM marks WHERE name = $3`,
		store.WordingsEntry, store.ListsEntry, store.HomeEntry).
		Scan(&found.DataKey, &found.Wordings, &found.Lists, &found.HomeEntry, &found.Home)
	if errors.Is(err, sql.ErrNoRows) {
		err = errors.New("the database is damaged: the table marks has no row named " + store.HomeEntry)
	}
	if err != nil {
		return found, err
	}
	found.DamagedEntries, err = damagedEntries(ctx, db)
	return found, err
}

func damagedEntries(ctx context.Context, db Querier) (names []string, err error) {
	rows, err := db.QueryContext(ctx, `SELECT name, value FROM marks ORDER BY name`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var entry store.Entry
		if err := rows.Scan(&entry.Name, &entry.Value); err != nil {
			return nil, err
		}
		if entry.IsDamaged() {
			names = append(names, entry.Name)
		}
	}
	return names, rows.Err()
}
