package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/gob"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// streamedBytes is the size from which excelize keeps a sheet, or the sheets' texts, on disk.
	streamedBytes = 8 << 20
	// maxHeldBytes bounds all other parts, which it keeps in memory.
	maxHeldBytes = 64 << 20
	// maxTextBytes bounds the texts on disk, since it keeps an index of them in memory.
	maxTextBytes = 256 << 20
)

// openWorkbook copies each sheet's rows to a temporary file, so that the slow XML is read only once.
func (u *unpacking) openWorkbook(file File) (sheets []*Sheet, err error) {
	found, err := u.checkWorkbook(file)
	if err != nil {
		return nil, err
	}
	// Excelize needs files that have names. A folder of their own keeps them private, and removes them together.
	folder, err := os.MkdirTemp("", "assent-import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "workbook.xlsx")
	if err := writeCopy(path, file); err != nil {
		return nil, err
	}
	book, err := excelize.OpenFile(path, excelize.Options{
		UnzipSizeLimit: MaxBytes, UnzipXMLSizeLimit: streamedBytes, TmpDir: folder, ShortDatePattern: datePattern,
	})
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	defer book.Close()

	styles, note := readStyles(book), ""
	found.hasMarks = found.hasMarks || len(styles) > 0
	if found.large && found.hasMarks {
		note = "It is too large for its colours, merged cells and struck-through text to be read."
	}
	for _, name := range book.GetSheetList() {
		s := &Sheet{Name: file.Name + "/" + name, Note: note}
		rows, err := u.store(s, book, name, styles, found)
		if err != nil || rows == 0 {
			_ = s.Close() // nothing in it is needed
		} else {
			sheets = append(sheets, s)
		}
		if err != nil {
			return sheets, err
		}
	}
	switch len(sheets) {
	case 0:
		return nil, errors.New("it is empty, or no Excel workbook")
	case 1:
		sheets[0].Name, sheets[0].OtherNames = file.Name, []string{strings.TrimPrefix(sheets[0].Name, file.Name+"/")}
	}
	return sheets, nil
}

func damagedWorkbook(cause error) error {
	if _, ofDisk := errors.AsType[*os.PathError](cause); ofDisk {
		return cause
	}
	// The cause may quote a cell, and so is not passed on.
	return errors.New("the workbook is damaged; open it in Excel and save it again")
}

// contents is what a workbook's parts show before they are read.
type contents struct {
	// large says that some part will be kept on disk, and hasMarks that single cells are worth asking about.
	large, hasMarks bool
}

// checkWorkbook applies the limits before anything is unpacked.
func (u *unpacking) checkWorkbook(file File) (found contents, err error) {
	parts, err := entriesOf(file)
	if err != nil {
		return found, err
	}
	held := allowance(maxHeldBytes)
	var withCells []*zip.File
	for _, part := range parts {
		if err := u.left.take(part); err != nil {
			return found, err
		}
		name := strings.ToLower(part.Name)
		isTexts := name == "xl/sharedstrings.xml"
		if isTexts || strings.HasPrefix(name, "xl/worksheets/") && strings.HasSuffix(name, ".xml") {
			withCells = append(withCells, part)
		}
		if part.UncompressedSize64 > streamedBytes && (isTexts || strings.HasPrefix(name, "xl/worksheets/sheet")) {
			found.large = true
		} else {
			err = held.take(part)
		}
		if err != nil || isTexts && part.UncompressedSize64 > maxTextBytes {
			return found, errors.New("the workbook has too many texts, pictures or small sheets; save the list as CSV")
		}
	}
	for _, part := range withCells {
		if err := u.checkXML(part, &found); err != nil {
			return found, err
		}
	}
	return found, nil
}

// checkXML is needed because excelize takes damage for the end of a sheet, which would lose the opt-outs below it.
func (u *unpacking) checkXML(part *zip.File, found *contents) error {
	content, err := part.Open()
	if err != nil {
		return damagedWorkbook(err)
	}
	defer content.Close()
	for decoder, tokens := xml.NewDecoder(content), 0; err == nil; tokens++ {
		if tokens%100_000 == 0 {
			u.progress(0)
			if err := u.ctx.Err(); err != nil {
				return err
			}
		}
		var token xml.Token
		token, err = decoder.Token()
		if start, ok := token.(xml.StartElement); ok && (start.Name.Local == "mergeCell" || start.Name.Local == "strike") {
			found.hasMarks = true
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return damagedWorkbook(err)
}

func writeCopy(path string, file File) error {
	copied, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, io.NewSectionReader(file.Content, 0, file.Size))
	return errors.Join(err, copied.Close())
}

// store copies a sheet's rows, and counts those that are not empty.
func (u *unpacking) store(
	s *Sheet, book *excelize.File, name string, styles map[int]string, found contents,
) (count int, err error) {
	marks, err := newMarks(book, name, styles, found)
	if err != nil {
		return 0, damagedWorkbook(err)
	}
	rows, err := book.Rows(name)
	if err != nil {
		return 0, damagedWorkbook(err)
	}
	defer rows.Close()
	defer book.Sheet.Clear() // or every sheet that was asked about would stay in memory
	var merged []mergedRows
	if marks.loaded {
		if merged, err = mergedRowsOf(book, name); err != nil {
			return 0, damagedWorkbook(err)
		}
	}
	if s.cells, err = NewTempFile(); err != nil {
		return 0, err
	}
	out := bufio.NewWriter(s.cells)
	encoder, written := gob.NewEncoder(out), 0
	for line := 1; rows.Next() && u.ctx.Err() == nil; line++ {
		row, hidden := Row{Line: line}, rows.GetRowOpts().Hidden
		if row.Cells, err = rows.Columns(); err != nil {
			return 0, damagedWorkbook(err)
		}
		if filled := trimCells(row.Cells); !filled {
			continue
		}
		fillMerged(&row, merged)
		size := 0
		for i, cell := range row.Cells {
			row.Cells[i], size = strings.TrimSuffix(cell, midnight), size+len(cell)+1
		}
		// Many cells can share one text, so a small workbook can stand for any amount.
		written += size
		if size > MaxLineBytes {
			return 0, fmt.Errorf("row %d is longer than %d MiB", line, MaxLineBytes>>20)
		} else if written > MaxBytes {
			return 0, ErrTooLarge
		}
		row.Mark, s.width = marks.of(row, hidden), max(s.width, len(row.Cells))
		if err := encoder.Encode(row); err != nil {
			return 0, err
		}
		count++
		if count%1000 == 0 {
			u.progress(count)
		}
	}
	if err := rows.Error(); err != nil {
		return 0, damagedWorkbook(err)
	}
	return count, errors.Join(u.ctx.Err(), out.Flush())
}

// storedRows makes all rows equally wide, since a workbook leaves out the empty cells at a row's end.
func (s *Sheet) storedRows(yield func(Row, error) bool) {
	decoder := gob.NewDecoder(io.NewSectionReader(s.cells, 0, 1<<62))
	for {
		var row Row
		err := decoder.Decode(&row)
		row.Cells = append(row.Cells, make([]string, s.width-len(row.Cells))...)
		if errors.Is(err, io.EOF) || !yield(row, err) || err != nil {
			return
		}
	}
}
