// Package textfile reads the files that an operator gives, as any editor or shell may have saved them.
package textfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding refuses text that would otherwise be misread silently.
var ErrEncoding = errors.New("it is UTF-32, or UTF-16 without a byte order mark; save it as UTF-8")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFile is Decode for a file. Every error is an *fs.PathError, and so names it.
func ReadFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := Decode(content)
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return text, nil
}

// Decode returns UTF-8 whose lines end in "\n".
func Decode(content []byte) (string, error) {
	text, err := DecodeValue(content)
	return lineEnds.Replace(text), err
}

// DecodeValue leaves line ends alone, for a secret whose every byte counts. It follows
// a byte order mark, which PowerShell's > writes, and changes nothing in a text without one.
func DecodeValue(content []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	// Every other byte of such a text is zero. A key of random bytes may have a few.
	if bytes.Count(text, []byte{0})*4 > len(text) {
		return "", ErrEncoding
	}
	return string(text), err
}
