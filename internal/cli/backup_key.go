package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/textfile"
)

const (
	keyAdvice = "Keep the key in a password manager, away from the backups. Then take one backup with --key-copy -, and paste it from there"
	// maxKeyCopy is far more than a few keys need.
	maxKeyCopy = 1 << 16
)

// checkKeyCopy has the operator show their own copy of a backup's key, and remembers that they have one.
func checkKeyCopy(process *Process, key backup.Key, name, backupFolder string) error {
	file, err := openInput(name)
	if err != nil {
		return err
	}
	defer file.Close()
	given, err := file.Stat()
	if err != nil {
		return err
	}
	if own, err := os.Stat(key.Path()); err == nil && os.SameFile(given, own) ||
		name != "-" && isSameFile(filepath.Dir(name), filepath.Dir(key.Path())) {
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
	if !key.Matches(keys) {
		return errors.New("that is not the key that opens it")
	}
	return key.RecordCopy()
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
