package sheet

import (
	"cmp"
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
		if mark := markOf(style); mark != "" {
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

// markOf passes over text colours other than red, since Excel makes every address a blue link.
func markOf(style *excelize.Style) string {
	font := cmp.Or(style.Font, &excelize.Font{})
	// Some programs put the opacity before a colour.
	rgb := func(colour string) string { return colour[max(len(colour)-6, 0):] }
	switch fill := rgb(strings.Join(style.Fill.Color, "")); {
	case font.Strike:
		return "struck through"
	case slices.Contains([]string{"FF0000", "C00000", "9C0006"}, rgb(font.Color)):
		return "red text"
	case fill != "" && fill != "FFFFFF":
		return "colour " + fill
	}
	return ""
}

// marks finds how people set rows apart by hand, which a CSV file would not show.
type marks struct {
	book     *excelize.File
	sheet    string
	styles   map[int]string
	comments map[int]string
}

func newMarks(book *excelize.File, sheet string, styles map[int]string) (*marks, error) {
	m := &marks{book, sheet, styles, map[int]string{}}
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

func (m *marks) of(row Row, hidden bool) string {
	found := []string{m.comments[row.Line]}
	// Asking for a cell's style loads its whole sheet, so that is done only if some style is a mark.
	if i := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "@") }); i >= 0 && len(m.styles) > 0 {
		for _, column := range []int{0, i} {
			cell, _ := excelize.CoordinatesToCellName(column+1, row.Line) // both are in range
			if style, err := m.book.GetCellStyle(m.sheet, cell); err == nil {
				found = append(found, m.styles[style])
			}
		}
	}
	if hidden {
		found = append(found, "hidden row")
	}
	return strings.Join(slices.Compact(slices.DeleteFunc(found, func(mark string) bool { return mark == "" })), ", ")
}
