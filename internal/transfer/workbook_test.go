package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/assent-mail/assent/internal/transfer/sheet"
)

type workbook struct {
	*excelize.File
	t *testing.T
}

func (b workbook) with(name string, rows ...[]any) workbook {
	_, err := b.NewSheet(name)
	must(b.t, err)
	for i, row := range rows {
		must(b.t, b.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
	}
	return b
}

func (b workbook) style(cell string, style *excelize.Style) workbook {
	id, err := b.NewStyle(style)
	must(b.t, errors.Join(err, b.SetCellStyle("Readers", cell, cell, id)))
	return b
}

func (b workbook) content() string {
	packed, err := b.WriteToBuffer()
	must(b.t, err)
	return packed.String()
}

func (b workbook) file() File { return fileOf("book.xlsx", b.content()) }

func twoReaders(t *testing.T) workbook {
	return workbook{excelize.NewFile(), t}.with("Readers", []any{"Email"}, []any{"a@example.org"}, []any{"b@example.org"})
}

func TestAWorkbookIsReadAsItsCellsAreMeant(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	book := workbook{excelize.NewFile(), t}.with("Readers", []any{"Our list"}, nil, []any{"E-Mail", "Vorname", "Newsletter", "Joined"},
		[]any{"a@example.org", "Jürgen", true, time.Date(2024, 4, 3, 0, 0, 0, 0, time.UTC)},
		[]any{"b@example.org", nil, false},
		[]any{"c@example.org", "Zoé", true, time.Date(2024, 2, 1, 9, 30, 5, 0, time.UTC)},
	).style("D4", &excelize.Style{CustomNumFmt: new("dd/mm/yy")}).style("D6", &excelize.Style{NumFmt: 14})
	const want = "a confirmed Jürgen 2024-04-03; b unsubscribed; c confirmed Zoé 2024-02-01T09:30:05Z"
	for _, file := range []File{book.file(), zipOf(t, "book.xlsx", book.content())} {
		if got := outcome(t, Options{}, file); got != want {
			t.Errorf("%s gave %s", file.Name, got)
		}
	}
	if left, err := os.ReadDir(os.TempDir()); err != nil || len(left) > 0 {
		t.Errorf("left %v behind (%v)", left, err)
	}
}

func TestEachSheetGetsItsOwnAnswer(t *testing.T) {
	second := func(name string) File { return twoReaders(t).with(name, []any{"b@example.org"}).file() }
	for want, got := range map[string]string{
		"a confirmed; b confirmed; b unsubscribed":        outcome(t, asConfirmed, second("Unsubscribed")),
		"status book.xlsx/Readers? status book.xlsx/Weg?": outcome(t, asConfirmed, second("Weg")),
		"a confirmed; b bounced; b confirmed":             outcome(t, answering(confirmed, "status book.xlsx/Weg=bounced"), second("Weg")),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARowThatAWorkbookSetsApartIsAskedAbout(t *testing.T) {
	hidden, commented := twoReaders(t), twoReaders(t)
	must(t, hidden.SetRowVisible("Readers", 3, false))
	must(t, commented.AddComment("Readers", excelize.Comment{Cell: "A3", Text: "lopetti"}))
	for mark, book := range map[string]workbook{
		"hidden row": hidden, "lopetti": commented,
		"struck through": twoReaders(t).style("A3", &excelize.Style{Font: &excelize.Font{Strike: true}}),
		"red text":       twoReaders(t).style("A3", &excelize.Style{Font: &excelize.Font{Color: "FF0000"}}),
		"colour FFFF00":  twoReaders(t).style("A3", &excelize.Style{Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"FFFF00"}}}),
	} {
		got := outcome(t, asConfirmed, book.file()) + " " + outcome(t, answering(confirmed, "map "+mark+"=unsubscribed"), book.file())
		if want := "map " + mark + "? a confirmed; b unsubscribed"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// repacked is a workbook in which change has written each part.
func repacked(t *testing.T, book workbook, change func(*zip.Writer, *zip.File) error) File {
	file := book.file()
	archive, err := zip.NewReader(file.Content, file.Size)
	must(t, err)
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	for _, part := range archive.File {
		must(t, change(out, part))
	}
	must(t, out.Close())
	return fileOf("book.xlsx", packed.String())
}

func TestAWorkbookThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	for name, size := range map[string]uint64{"xl/worksheets/sheet2.xml": sheet.MaxBytes, "xl/styles.xml": 65 << 20, "xl/sharedStrings.xml": 257 << 20} {
		_, err := read(t, asConfirmed, repacked(t, twoReaders(t), func(out *zip.Writer, part *zip.File) error {
			if part.Name == name {
				part.UncompressedSize64 = size
			}
			return out.Copy(part)
		}))
		if size == sheet.MaxBytes != errors.Is(err, sheet.ErrTooLarge) || size < sheet.MaxBytes && !strings.Contains(fmt.Sprint(err), "too many texts") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestDamageInASheetDoesNotHideTheRowsBelow(t *testing.T) {
	_, err := read(t, asConfirmed, repacked(t, twoReaders(t), func(out *zip.Writer, part *zip.File) error {
		in, err := part.Open()
		must(t, err)
		content, err := io.ReadAll(in)
		must(t, err)
		w, err := out.Create(part.Name)
		must(t, err)
		_, err = w.Write(bytes.Replace(content, []byte(`<row r="3"`), []byte("\x01<row r=\"3\""), 1))
		return err
	}))
	if !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("got %v", err)
	}
}

// countingReader counts the bytes that were read.
type countingReader struct {
	io.ReaderAt
	read int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.read += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestAZipsFoldersCountTowardsItsLimit(t *testing.T) {
	t.Parallel()
	for count, name := range map[int]string{1001: "%d/", 1002: ".%d", 12_000: strings.Repeat("x", 1000) + "%d/"} {
		var packed bytes.Buffer
		out := zip.NewWriter(&packed)
		for i := range count {
			_, err := out.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf(name, i)})
			must(t, err)
		}
		must(t, out.Close())
		content := &countingReader{ReaderAt: bytes.NewReader(packed.Bytes())}
		_, err := read(t, asConfirmed, File{Name: "export.zip", Content: content, Size: int64(packed.Len())})
		if !strings.Contains(fmt.Sprint(err), "more than 1000 files and folders") || content.read > 9<<20 {
			t.Errorf("%d entries gave %v, after %d bytes were read", count, err, content.read)
		}
	}
}
