package backup

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/textfile"
)

// KeySuffix follows a backup's name in the name of its key's file.
const KeySuffix = ".key"

// Key is the secret key of a backup. It tracks whether the operator has shown a copy of it: unlike a warning, asking
// for the copy proves that it exists and is right. The record of that check expires when the keys change.
type Key struct {
	cfg *config.Config
	// wrapped is the backup's data key.
	wrapped []byte
}

// IsGenerated reports whether the secret key is the one in the data folder, where it was made without anybody seeing it.
func IsGenerated(cfg *config.Config) bool {
	kept, _ := os.ReadFile(cfg.SecretKeyPath()) // There is no such file if the key is supplied.
	text, _ := textfile.DecodeValue(kept)
	return strings.Contains(text, cfg.SecretKeys[0])
}

// Path is where a generated key is kept.
func (k Key) Path() string { return k.cfg.SecretKeyPath() }

func (k Key) notePath() string { return filepath.Join(k.cfg.DataDir, "key-copy.checked") }
func (k Key) note() string     { return hex.EncodeToString(secret.Digest(string(k.wrapped))) + "\n" }

// Matches reports whether one of the secret keys opens the backup.
func (k Key) Matches(secretKeys []string) bool {
	_, _, err := secret.OpenDataKey(k.wrapped, secretKeys)
	return err == nil
}

// RecordCopy remembers that the operator has shown a copy.
func (k Key) RecordCopy() error { return os.WriteFile(k.notePath(), []byte(k.note()), 0o600) }

// HasCopy reports whether the operator has shown a copy.
func (k Key) HasCopy() bool {
	note, _ := os.ReadFile(k.notePath()) // A note that cannot be read counts as none.
	return string(note) == k.note()
}

// IsOnlyHere reports whether the key would be lost with the data folder.
func (k Key) IsOnlyHere() bool { return IsGenerated(k.cfg) && !k.HasCopy() }

// CopyTo never replaces a file, which may be the key of another backup.
func (k Key) CopyTo(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(k.cfg.SecretKeys, ",") + "\n")
	return errors.Join(err, file.Sync(), file.Close())
}
