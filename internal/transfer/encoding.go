package transfer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// dosEncoding is that of Excel's "CSV (MS-DOS)". It has no WHATWG label.
const dosEncoding = "cp850"

// offeredEncodings are those in which Excel saves plain CSV, in one part of the world or another.
var offeredEncodings = []Answer{
	{"windows-1252", "Western European"}, {"macintosh", "Western European, from a Mac"},
	{dosEncoding, "Western European, MS-DOS"},
	{"windows-1250", "Central European"},
	{"windows-1251", "Cyrillic"}, {"windows-1253", "Greek"}, {"windows-1254", "Turkish"}, {"windows-1255", "Hebrew"},
	{"windows-1256", "Arabic"}, {"windows-1257", "Baltic"}, {"shift_jis", "Japanese"}, {"gbk", "Simplified Chinese"},
	{"big5", "Traditional Chinese"}, {"euc-kr", "Korean"}, {"utf-8", "UTF-8 with some damage"},
}

var wideEncodings = []Answer{{"utf-16le", "UTF-16 from Windows"}, {"utf-16be", "UTF-16, big-endian"}}

// chooseEncoding guesses nothing: a file is UTF-8, has a byte order mark, or is in the encoding that the operator names.
// Until they do, it is read in the first one offered, so that its other questions can be asked too.
func (r *reading) chooseEncoding(s *sheet.Sheet) error {
	sample, firstLine, offered := "", 0, offeredEncodings
	for row, err := range s.Lines() {
		if err != nil {
			return err
		}
		line := row.Cells[0]
		if row.Line <= 3 && strings.Count(line, "\x00") > max(len(line)/4, 3) {
			sample, firstLine, offered = line, row.Line, wideEncodings
			break
		}
		if !utf8.ValidString(line) {
			sample, firstLine = withNewLetters(sample, line), cmp.Or(firstLine, row.Line)
		}
	}
	if firstLine == 0 {
		return nil
	}
	r.ask(OptionEncoding, "", "", func() Question {
		q := Question{Given: r.Encoding, Text: "Which spelling looks right?"}
		q.Why = fmt.Sprintf("Line %d is in another encoding than UTF-8, so accents could be misread.", firstLine)
		for _, answer := range offered {
			text, _ := encodingNamed(answer.Value).NewDecoder().String(sample) // what cannot be decoded is replaced
			q.Answers = append(q.Answers, Answer{
				answer.Value, fmt.Sprintf("“%s” (%s)", clip(quotable(text), sampleBytes), answer.Meaning),
			})
		}
		return q
	})
	s.Encoding = encodingNamed(cmp.Or(r.Encoding, offered[0].Value))
	return nil
}

const sampleBytes = 40

// withNewLetters adds the cells of a line that have a letter which the sample lacks. Encodings share
// many letters, so the first accent alone may look right in several.
func withNewLetters(sample, line string) string {
	for cell := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",;\t\"", r) }) {
		isNew := func(b byte) bool { return b >= utf8.RuneSelf && strings.IndexByte(sample, b) < 0 }
		if len(sample) < sampleBytes && slices.ContainsFunc([]byte(cell), isNew) {
			sample = strings.TrimPrefix(sample+", "+cell, ", ")
		}
	}
	return sample
}

// encodingNamed returns nil for a label that is not known, or that stands for no way to read text.
func encodingNamed(label string) encoding.Encoding {
	if strings.EqualFold(label, dosEncoding) {
		return charmap.CodePage850
	}
	named, err := htmlindex.Get(label)
	if err != nil || named == encoding.Replacement {
		return nil
	}
	return named
}
