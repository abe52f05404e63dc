package sheet

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const (
	maxEntries = 1000
	// maxDirectoryBytes holds some 50,000 entries. Package zip loads them all before they can be counted.
	maxDirectoryBytes = 8 << 20
)

var errTooManyEntries = fmt.Errorf("the zip has more than %d files and folders; unpack it and import the lists", maxEntries)

// limitedReaderAt fails once more than left bytes have been read.
type limitedReaderAt struct {
	io.ReaderAt
	left int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errTooManyEntries
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// entriesOf leaves out the files of Substack's posts, which list everyone who was ever sent one.
func entriesOf(file File) ([]*zip.File, error) {
	content := &limitedReaderAt{file.Content, maxDirectoryBytes}
	archive, err := zip.NewReader(content, file.Size)
	if errors.Is(err, errTooManyEntries) {
		return nil, errTooManyEntries
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged or incomplete; download it again (%v)", err)
	}
	content.left = 1 << 62

	entries := archive.File
	if slices.ContainsFunc(entries, func(f *zip.File) bool { return strings.HasPrefix(path.Base(f.Name), "email_list") }) {
		entries = slices.DeleteFunc(entries, func(f *zip.File) bool {
			return path.Base(f.Name) == "posts.csv" || strings.Contains("/"+f.Name, "/posts/")
		})
	}
	if len(entries) > maxEntries {
		return nil, errTooManyEntries
	}
	return entries, nil
}

// allowance is how many bytes a file may still unpack to.
type allowance uint64

// take can go by the declared size, since package zip fails on reading more than that.
func (a *allowance) take(f *zip.File) error {
	if f.UncompressedSize64 > uint64(*a) {
		return ErrTooLarge
	}
	*a -= allowance(f.UncompressedSize64)
	return nil
}

func (u *unpacking) openZip(file File) (sheets []*Sheet, err error) {
	entries, err := entriesOf(file)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) })
	}
	switch {
	case has("[Content_Types].xml"):
		return u.openWorkbook(file)
	case has("mimetype"), has("Index/Document.iwa"):
		return nil, errors.New("it is a workbook of another kind than Excel's; save it as .xlsx or CSV")
	}
	for _, f := range entries {
		found, err := u.openEntry(f)
		sheets = append(sheets, found...)
		if err != nil {
			return sheets, err
		}
	}
	for _, s := range sheets {
		s.OtherNames = append(s.OtherNames, file.Name)
	}
	return sheets, nil
}

func (u *unpacking) openEntry(f *zip.File) ([]*Sheet, error) {
	base := path.Base(f.Name)
	switch {
	case f.FileInfo().IsDir() || strings.HasPrefix(base, "."):
		return nil, nil
	case f.Flags&1 != 0:
		return nil, errors.New("the zip has a password; unpack it first")
	case strings.HasPrefix(base, "sms_only"):
		return []*Sheet{{Name: f.Name, Skipped: "its contacts have no email"}}, nil
	}
	switch strings.ToLower(path.Ext(base)) {
	case ".csv", ".tsv", ".txt", ".jsonl", "":
		return []*Sheet{{Name: f.Name, open: f.Open}}, u.left.take(f)
	case ".xlsx", ".xlsm":
		return u.openZippedWorkbook(f)
	case ".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz":
		return nil, fmt.Errorf("%q in it may say who left, and cannot be read; unpack the zip and save that as CSV", f.Name)
	}
	return []*Sheet{{Name: f.Name, Skipped: "it is not CSV"}}, nil
}

func (u *unpacking) openZippedWorkbook(f *zip.File) ([]*Sheet, error) {
	if err := u.left.take(f); err != nil {
		return nil, err
	}
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	held, size, err := Hold(content)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	sheets, err := u.openWorkbook(File{f.Name, held, size})
	if err != nil {
		return sheets, fmt.Errorf("%q in it: %w", f.Name, err)
	}
	return sheets, nil
}
