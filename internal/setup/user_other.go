//go:build !linux

package setup

import (
	"errors"
	"io/fs"
	"os"
)

// asUser is needed only by the Debian package.
func asUser(string, func() error) error { return errors.ErrUnsupported }

func copyOwner(*os.File, fs.FileInfo) error { return nil }
