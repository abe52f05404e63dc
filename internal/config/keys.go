package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	minSecretKeyLength  = 32
	advisedAPIKeyLength = 16

	bearerFix = "must be ASCII with no spaces or line breaks, as it travels in an HTTP header"
)

// SecretKeyPath is where a generated secret key is kept.
func (c *Config) SecretKeyPath() string { return filepath.Join(c.DataDir, "secret.key") }

// readKeys takes the keys that are supplied or were generated earlier.
func (l *loader) readKeys() {
	switch {
	case l.env.hasSecret(varSecretKey):
		l.setSecretKeys(varSecretKey, l.readSecret(varSecretKey))
	case !l.env.hasSecret(varDatabaseURL):
		l.readKeptSecretKey()
	}

	if l.env.hasSecret(varAPIKey) {
		l.config.APIKeyFile = l.env.values[varAPIKey+"_FILE"]
		l.setAPIKey(varAPIKey, l.readSecret(varAPIKey))
		return
	}
	l.config.APIKeyFile = filepath.Join(l.config.DataDir, "api.key")
	key, err := readSecretFile(l.config.APIKeyFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.refuse(l.config.APIKeyFile,
			"cannot use the API key (%v); check ASSENT_DATA_DIR, remove the file for a new key, or set %s", err, varAPIKey)
	}
	l.setAPIKey(l.config.APIKeyFile, key)
	if l.env.hasSecret(varDatabaseURL) {
		l.warn(varAPIKey, "not set, so a replica with another data folder has another key; set it to share one")
	}
}

func (l *loader) readKeptSecretKey() {
	// Check for the database before the key. A process that starts at the same time creates the key first, so in this
	// order a first start never looks like a lost key.
	_, databaseErr := os.Stat(l.config.SQLitePath())
	path := l.config.SecretKeyPath()
	keys, err := readSecretFile(path)
	switch {
	case err == nil:
		l.setSecretKeys(path, keys)
	case !errors.Is(err, fs.ErrNotExist):
		l.refuse(path, "cannot use the secret key (%v); check ASSENT_DATA_DIR, restore the file, or set %s", err, varSecretKey)
	case databaseErr == nil:
		l.refuse(path, "the secret key is missing, and a new one could not open %s; restore the file, or supply the key in %s or %[2]s_FILE",
			l.config.SQLitePath(), varSecretKey)
	}
}

func (l *loader) setSecretKeys(source, keys string) {
	if keys == "" {
		return
	}
	for key := range strings.SplitSeq(keys, ",") {
		key = strings.TrimSpace(key)
		if utf8.RuneCountInString(key) < minSecretKeyLength {
			l.refuse(source,
				"each key needs %d characters or more, and a comma separates keys (new,old); make one with `openssl rand -hex 32`",
				minSecretKeyLength)
			return
		}
		l.config.SecretKeys = append(l.config.SecretKeys, key)
	}
}

func (l *loader) setAPIKey(source, key string) {
	l.config.APIKey = key
	if !fitsBearerHeader(key) {
		l.refuse(source, bearerFix)
	}
	if key != "" && len(key) < advisedAPIKeyLength {
		l.warn(source, "shorter than %d characters, so fit for tests only; make one with `openssl rand -hex 32`",
			advisedAPIKeyLength)
	}
}

func fitsBearerHeader(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (l *loader) generateMissingKeys() error {
	if len(l.config.SecretKeys) == 0 {
		l.setSecretKeys(l.config.SecretKeyPath(), l.generateKey(l.config.SecretKeyPath(), varSecretKey))
	}
	if l.config.APIKey == "" {
		l.setAPIKey(l.config.APIKeyFile, l.generateKey(l.config.APIKeyFile, varAPIKey))
	}
	if len(l.problems) > 0 {
		return l.problems
	}
	return nil
}

func (l *loader) generateKey(path, variable string) string {
	key, err := createKeyFile(path)
	if err != nil {
		l.refuse(path, "cannot keep a generated key (%v); point ASSENT_DATA_DIR at a folder that can be written, or set %s",
			err, variable)
	}
	return key
}
