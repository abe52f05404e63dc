package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// part is a file, or one of those in a zip.
type part struct {
	name   string
	open   func() (io.ReadCloser, error)
	zipped bool
	// skipped says why it is not read.
	skipped string
}

var errWorkbook = errors.New("it is a workbook; save its sheet as CSV UTF-8")

func partsOf(file File) ([]part, error) {
	if file.Size > MaxBytes {
		return nil, ErrTooLarge
	}
	magic := make([]byte, 4)
	if _, err := file.Content.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("PK\x05\x06")):
		return partsOfZip(file)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, errWorkbook
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return nil, errors.New("it is compressed with gzip; unpack it first")
	}
	return []part{{name: file.Name, open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(file.Content, 0, file.Size)), nil
	}}}, nil
}

func partsOfZip(file File) (parts []part, err error) {
	archive, err := zip.NewReader(file.Content, file.Size)
	if err != nil {
		return nil, fmt.Errorf("the zip is damaged or incomplete; download it again (%v)", err)
	}
	// Substack's other files list addresses too: those of everyone who was ever sent a post.
	isSubstackList := func(f *zip.File) bool { return strings.HasPrefix(path.Base(f.Name), "email_list") }
	fromSubstack := slices.ContainsFunc(archive.File, isSubstackList) &&
		slices.ContainsFunc(archive.File, func(f *zip.File) bool {
			return strings.HasPrefix(path.Base(f.Name), "posts") || strings.Contains(f.Name, "posts/")
		})

	var unpacked uint64
	for _, f := range archive.File {
		p, base := part{name: oneLine(f.Name), open: f.Open, zipped: true}, path.Base(f.Name)
		switch leaving, _ := leavingIn(fold(base)); {
		case f.Name == "[Content_Types].xml" || f.Name == "mimetype":
			return nil, errWorkbook
		case f.FileInfo().IsDir() || strings.HasPrefix(base, ".") || fromSubstack && !isSubstackList(f):
			continue
		case f.Flags&1 != 0:
			return nil, errors.New("the zip has a password; unpack it first")
		case strings.HasPrefix(base, "sms_only"):
			p.skipped = "its contacts have no email"
		case slices.Contains([]string{".csv", ".tsv", ".txt", ".jsonl"}, strings.ToLower(path.Ext(base))):
			// Package zip fails on reading more than the size that is declared.
			if unpacked += min(f.UncompressedSize64, MaxBytes+1); unpacked > MaxBytes {
				return nil, ErrTooLarge
			}
		case leaving != silent:
			return nil, fmt.Errorf("%s in it may say who left, and is not CSV; unpack the zip and save that as CSV UTF-8", p.name)
		default:
			p.skipped = "it is not CSV"
		}
		if parts = append(parts, p); len(parts) > maxParts {
			return nil, fmt.Errorf("the zip has more than %d files; unpack it and import the lists", maxParts)
		}
	}
	return parts, nil
}

const maxParts = 1000

// read calls use with the part's lines.
func (p *part) read(use func(*lines) error) error {
	content, err := p.open()
	if err != nil {
		return err
	}
	defer content.Close()
	text := newLines(content)
	err = use(text)
	if text.err() != nil {
		return text.err() // whatever else went wrong follows from it
	}
	return err
}
