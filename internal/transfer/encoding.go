package transfer

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// offeredEncodings are those in which Excel saves plain CSV, in one part of the world or another.
var offeredEncodings = []Answer{
	{"windows-1252", "Western European"}, {"macintosh", "Western European, from a Mac"}, {"windows-1250", "Central European"},
	{"windows-1251", "Cyrillic"}, {"windows-1253", "Greek"}, {"windows-1254", "Turkish"}, {"windows-1255", "Hebrew"},
	{"windows-1256", "Arabic"}, {"windows-1257", "Baltic"}, {"shift_jis", "Japanese"}, {"gbk", "Simplified Chinese"},
	{"big5", "Traditional Chinese"}, {"euc-kr", "Korean"}, {"utf-8", "UTF-8 with some damage"},
}

var wideEncodings = []Answer{{"utf-16le", "UTF-16 from Windows"}, {"utf-16be", "UTF-16, big-endian"}}

// chooseEncoding guesses nothing: a file is UTF-8, has a byte order mark, or is in the encoding that the operator names.
// Until they do, it is read in the first one offered, so that its other questions can be asked too.
func (r *reading) chooseEncoding(s *sheet.Sheet) error {
	for row, err := range s.Lines() {
		if err != nil {
			return err
		}
		line := row.Cells[0]
		offered := offeredEncodings
		if row.Line <= 3 && strings.Count(line, "\x00") > max(len(line)/4, 3) {
			offered = wideEncodings
		} else if utf8.ValidString(line) {
			continue
		}
		r.ask(OptionEncoding, "", "", func() Question { return r.encodingQuestion(row, offered) })
		s.Encoding = r.encoding
		if r.Encoding == "" {
			s.Encoding, _ = htmlindex.Get(offered[0].Value) // each is a known label
		}
		return nil
	}
	return nil
}

func (r *reading) encodingQuestion(row sheet.Row, offered []Answer) Question {
	q := Question{
		Given: r.Encoding,
		Text:  "Which spelling looks right?",
		Why:   fmt.Sprintf("Line %d is in another encoding than UTF-8, so accents could be misread.", row.Line),
	}
	// The sample is the first cell in doubt, or else the whole line.
	cells := strings.FieldsFunc(row.Cells[0], func(r rune) bool { return strings.ContainsRune(",;\t\"", r) })
	sample := row.Cells[0]
	for _, cell := range cells {
		if !utf8.ValidString(cell) {
			sample = cell
			break
		}
	}
	for _, answer := range offered {
		encoding, _ := htmlindex.Get(answer.Value) // each is a known label
		text, _ := encoding.NewDecoder().String(sample)
		q.Answers = append(q.Answers, Answer{answer.Value, fmt.Sprintf("“%s” (%s)", clip(quotable(text), 40), answer.Meaning)})
	}
	return q
}
