package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// DefaultSchema is the PostgreSQL schema unless ASSENT_DATABASE_SCHEMA names another.
const DefaultSchema = "assent"

// schemaName means the same quoted and unquoted, to psql and to pg_dump. PostgreSQL would cut a longer one short.
var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// SQLitePath is the database file that is used when DatabaseURL is empty.
func (c *Config) SQLitePath() string { return filepath.Join(c.DataDir, "assent.db") }

func (l *loader) readDatabase() {
	l.config.DataDir = l.env.DataDir
	l.config.DatabaseURL = l.readSecret(varDatabaseURL)

	schema := cmp.Or(l.env.DatabaseSchema, DefaultSchema)
	l.config.DatabaseSchema = schema
	switch {
	case !schemaName.MatchString(schema):
		l.refuse("ASSENT_DATABASE_SCHEMA",
			"must be up to 63 lowercase letters, digits and underscores, and not start with a digit")
	case strings.HasPrefix(schema, "pg_") || schema == "information_schema":
		l.refuse("ASSENT_DATABASE_SCHEMA", "PostgreSQL keeps that name for itself; choose another")
	}

	// The driver checks the rest, because it accepts URLs that net/url does not.
	scheme, _, isURL := strings.Cut(l.config.DatabaseURL, "://")
	isPostgres := isURL && (scheme == "postgres" || scheme == "postgresql")
	if l.config.DatabaseURL != "" && !isPostgres {
		l.refuse(varDatabaseURL, "must start with postgres://; for SQLite, unset it and choose the folder with ASSENT_DATA_DIR")
	}
	// A generated key would differ between replicas, and die with its container.
	if isPostgres && !l.env.hasSecret(varSecretKey) {
		l.refuse(varSecretKey,
			"required with PostgreSQL; make one with `openssl rand -hex 32`, give it to every replica and keep a copy")
	}
}

func (l *loader) requireDatabase() {
	switch _, err := os.Stat(l.config.SQLitePath()); {
	case err == nil || l.env.hasSecret(varDatabaseURL):
	case errors.Is(err, os.ErrPermission):
		l.refuse("ASSENT_DATA_DIR", "cannot reach the database at %s (permission denied)", l.config.SQLitePath())
	default:
		l.refuse("ASSENT_DATA_DIR", "there is no database at %s; run this with the server's settings, in the server's folder",
			l.config.SQLitePath())
	}
}
