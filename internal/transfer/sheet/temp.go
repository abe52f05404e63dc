package sheet

import (
	"errors"
	"io"
	"os"
)

// TempFile holds personal data for the length of an import.
type TempFile struct{ *os.File }

// NewTempFile removes the file's name at once where the system allows it, so that not even a crash leaves it behind.
func NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp("", "assent-import-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &TempFile{file}, nil
}

// Close closes and removes the file.
func (f *TempFile) Close() error {
	defer os.Remove(f.Name())
	return f.File.Close()
}

// Hold copies an upload or a pipe to where it can be a File's Content. Past MaxBytes, it fails with ErrTooLarge.
func Hold(r io.Reader) (held *TempFile, size int64, err error) {
	if held, err = NewTempFile(); err != nil {
		return nil, 0, err
	}
	size, err = io.Copy(held, io.LimitReader(r, MaxBytes+1))
	if err == nil && size > MaxBytes {
		err = ErrTooLarge
	}
	if err != nil {
		return nil, 0, errors.Join(err, held.Close())
	}
	return held, size, nil
}
