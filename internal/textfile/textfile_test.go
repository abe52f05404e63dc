package textfile

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const sample = "first line\nZoë’s line\n"

func save(t *testing.T, as encoding.Encoding, lineEnd string) []byte {
	t.Helper()
	content, err := as.NewEncoder().Bytes([]byte(strings.ReplaceAll(sample, "\n", lineEnd)))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEveryUsualWayOfSavingGivesTheSameText(t *testing.T) {
	for _, as := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			if got, err := Decode(save(t, as, lineEnd)); got != sample || err != nil {
				t.Errorf("%v with %q: got %q, %v", as, lineEnd, got, err)
			}
		}
	}
}

func TestAnEncodingThatCannotBeToldIsRefused(t *testing.T) {
	for _, as := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		if got, err := Decode(save(t, as, "\n")); !errors.Is(err, ErrEncoding) {
			t.Errorf("%v: got %q, %v", as, got, err)
		}
	}
}

func TestAKeyOfRandomBytesIsKeptWhole(t *testing.T) {
	const key = "\x9c\x00\xff\r\n\x80 raw \r bytes"
	if got, err := DecodeValue([]byte(key)); got != key || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
