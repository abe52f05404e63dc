package sheet

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// shortDate is Excel's number for the format that datePattern replaces.
	shortDate   = 14
	datePattern = "yyyy-mm-dd hh:mm:ss"
	midnight    = " 00:00:00"
)

// formatLiterals are the parts of a number format in which a letter stands for no part of a date.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^]]*]|\\.`)

// readStyles returns the mark that each style stands for, if any. It also makes every date come out in one spelling,
// and every other number bare, since a format such as d/m/yy would lose what the workbook knows.
func readStyles(book *excelize.File) map[int]string {
	marks := map[int]string{}
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return marks
	}
	for i := range book.Styles.CellXfs.Xf {
		style, err := book.GetStyle(i)
		if err != nil {
			continue
		}
		format := 0
		if isDateStyle(style) {
			format = shortDate
		}
		book.Styles.CellXfs.Xf[i].NumFmtID = &format
		if mark := markOf(book, style); mark != "" {
			marks[i] = mark
		}
	}
	book.Styles.NumFmts = nil
	return marks
}

func isDateStyle(style *excelize.Style) bool {
	if style.CustomNumFmt != nil {
		return strings.ContainsAny(formatLiterals.ReplaceAllString(*style.CustomNumFmt, ""), "dDyY")
	}
	n := style.NumFmt // the built-in formats, from ECMA-376 part 1, section 18.8.30
	return 14 <= n && n <= 17 || n == 22 || 27 <= n && n <= 31 || 34 <= n && n <= 36 || 50 <= n && n <= 58
}

const struck = "struck through"

// markOf passes over dark and underlined text, since pasting brings the one and Excel makes every address a link.
func markOf(book *excelize.File, style *excelize.Style) string {
	font := cmp.Or(style.Font, &excelize.Font{})
	// Some programs put the opacity before a colour.
	rgb := func(colour string) string { return colour[max(len(colour)-6, 0):] }
	var red, green, blue int
	if base := rgb(book.GetBaseColor(font.Color, font.ColorIndexed, font.ColorTheme)); len(base) == 6 {
		_, _ = fmt.Sscanf(excelize.ThemeColor(base, font.ColorTint), "FF%2x%2x%2x", &red, &green, &blue) // or it counts as black
	}
	switch fill := rgb(strings.Join(style.Fill.Color, "")); {
	case font.Strike:
		return struck
	case red > 0x80 && max(green, blue) < 0x50:
		return "red text"
	case fill != "" && fill != "FFFFFF":
		return "colour " + fill
	case max(red, green) > 0x60 && (font.Underline == "" || font.Underline == "none"):
		return fmt.Sprintf("text colour %02X%02X%02X", red, green, blue)
	case font.Italic:
		return "italics"
	}
	return ""
}

// marks finds how people set rows apart by hand, which a CSV file would not show.
type marks struct {
	book     *excelize.File
	sheet    string
	styles   map[int]string
	comments map[int]string
	// ofAll is the mark of every row.
	ofAll string
	// loaded says that the sheet is small enough to ask about single cells, for which excelize holds all of it in memory.
	loaded bool
}

func newMarks(book *excelize.File, sheet string, styles map[int]string, found contents) (*marks, error) {
	m := &marks{book: book, sheet: sheet, styles: styles, comments: map[int]string{}, loaded: found.hasMarks && !found.large}
	if visible, err := book.GetSheetVisible(sheet); err == nil && !visible {
		m.ofAll = "hidden sheet"
	} else if found.large && slices.Contains(slices.Collect(maps.Values(styles)), struck) {
		m.ofAll = "some cells are " + struck + ", but the workbook is too large to tell which"
	}
	comments, err := book.GetComments(sheet)
	for _, comment := range comments {
		_, line, _ := excelize.CellNameToCoordinates(comment.Cell) // a comment on no cell is on no row
		text := comment.Text
		for _, run := range comment.Paragraph {
			text += run.Text
		}
		m.comments[line] = strings.TrimSpace(m.comments[line] + " " + text)
	}
	return m, err
}

// markedColumns is how many cells of a row are looked at, besides the address's.
const markedColumns = 20

func (m *marks) of(row Row, hidden bool) string {
	found := []string{m.ofAll}
	if at := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "@") }); at >= 0 && m.loaded {
		found = append(found, m.ofCell(at, row.Line, true))
		// The cell after the last may be filled with nothing but a colour.
		for column := range min(len(row.Cells)+1, markedColumns) {
			found = append(found, m.ofCell(column, row.Line, column == 0))
		}
	}
	if hidden {
		found = append(found, "hidden row")
	}
	slices.Sort(found)
	found = append([]string{m.comments[row.Line]}, slices.Compact(found)...)
	return strings.Join(slices.DeleteFunc(found, func(mark string) bool { return mark == "" }), ", ")
}

// ofCell also looks, if asked, for a line that was drawn through the text while the cell was being edited.
func (m *marks) ofCell(column, line int, inText bool) string {
	cell, _ := excelize.CoordinatesToCellName(column+1, line) // both are in range
	if inText {
		runs, _ := m.book.GetCellRichText(m.sheet, cell) // a sheet that cannot be read fails when its rows are
		if slices.ContainsFunc(runs, func(run excelize.RichTextRun) bool { return run.Font != nil && run.Font.Strike }) {
			return struck
		}
	}
	style, _ := m.book.GetCellStyle(m.sheet, cell) // likewise
	return m.styles[style]
}
