package config

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// createKeyFile puts a random key at path, durably, unless another process
// gets there first. Either way it returns the key that the file holds.
func createKeyFile(path string) (string, error) {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(folder, ".new-key-*") // mode 0600
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft.Name()) }()

	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	_, err = draft.WriteString(hex.EncodeToString(key) + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", err
	}

	// A hard link appears atomically and, unlike a rename, never replaces the file of a process that was faster.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := syncFolder(folder); err != nil {
		return "", err
	}
	return readSecretFile(path)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It cannot flush a folder.
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
