package templates

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Copied lists the paths that Copy wrote, and those that it kept because they existed.
type Copied struct {
	Written []string `json:"written"`
	Kept    []string `json:"kept"`
}

// Copy writes built-in files into a templates folder, and overwrites nothing.
func Copy(folder string, builtIn ...fs.FS) (Copied, error) {
	copied := Copied{Written: []string{}, Kept: []string{}}
	for _, files := range builtIn {
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(folder, name)
			switch {
			case err != nil:
				return err
			case entry.IsDir():
				return os.MkdirAll(path, 0o755)
			}
			err = copyFile(files, name, path)
			switch {
			case err == nil:
				copied.Written = append(copied.Written, path)
			case errors.Is(err, fs.ErrExist):
				copied.Kept, err = append(copied.Kept, path), nil
			}
			return err
		})
		if err != nil {
			return copied, err
		}
	}
	return copied, nil
}

func copyFile(files fs.FS, name, path string) error {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		// A partial file is removed, because the next run would keep it.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
