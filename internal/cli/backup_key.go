package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/textfile"
)

const (
	keyAdvice = "Keep the key in a password manager, away from the backups. Then take one backup with --key-copy -, and paste it from there"
	// maxKeyCopy is far more than a few keys need.
	maxKeyCopy = 1 << 16
)

// keptKey tracks whether the operator has shown a copy of the secret key. Unlike a warning, asking for the copy
// proves that it exists and is right. The record of that check expires when the keys change.
type keptKey struct {
	cfg *config.Config
	// wrapped is the backup's data key.
	wrapped []byte
}

func (k keptKey) path() string     { return filepath.Join(k.cfg.DataDir, "secret.key") }
func (k keptKey) notePath() string { return filepath.Join(k.cfg.DataDir, "key-copy.checked") }
func (k keptKey) note() string     { return hex.EncodeToString(secret.Digest(string(k.wrapped))) + "\n" }

func (k keptKey) hasCopy() bool {
	note, _ := os.ReadFile(k.notePath()) // one that cannot be read is none
	return string(note) == k.note()
}

// isOnlyHere reports whether the key is in the data folder, where it was generated without anybody seeing it.
func (k keptKey) isOnlyHere() bool {
	kept, _ := os.ReadFile(k.path()) // there is none if the key is supplied
	text, _ := textfile.DecodeValue(kept)
	return strings.Contains(text, k.cfg.SecretKeys[0])
}

// copyTo never replaces a file, which may be the key of another backup.
func (k keptKey) copyTo(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(k.cfg.SecretKeys, ",") + "\n")
	return errors.Join(err, file.Sync(), file.Close())
}

func (k keptKey) checkCopy(process *Process, name, backupFolder string) error {
	file, err := openInput(name)
	if err != nil {
		return err
	}
	defer file.Close()
	given, err := file.Stat()
	if err != nil {
		return err
	}
	if own, err := os.Stat(k.path()); err == nil && os.SameFile(given, own) ||
		name != "-" && isSameFile(filepath.Dir(name), k.cfg.DataDir) {
		return errors.New("a key in the data folder would be lost with it. " + keyAdvice)
	}
	if name != "-" && isSameFile(filepath.Dir(name), backupFolder) {
		return errors.New("whoever gets the backups would get the key too. " + keyAdvice)
	}
	var text []byte
	if term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(process.Stderr, "Paste your copy of the secret key, and press Enter. It is not shown.")
		text, err = term.ReadPassword(int(file.Fd()))
	} else {
		text, err = io.ReadAll(io.LimitReader(file, maxKeyCopy))
	}
	if err != nil {
		return err
	}
	copied, err := textfile.DecodeValue(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	keys := strings.Split(copied, ",")
	for i := range keys {
		keys[i] = strings.TrimSpace(keys[i])
	}
	if _, _, err := secret.OpenDataKey(k.wrapped, keys); err != nil {
		return errors.New("that is not the key that opens it")
	}
	return os.WriteFile(k.notePath(), []byte(k.note()), 0o600)
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// openInput takes - for standard input.
func openInput(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}
