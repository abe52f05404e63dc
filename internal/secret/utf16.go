package secret

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// asUTF16Files are the bytes that the first release took for a key whose file was saved as UTF-16.
// A data key that was wrapped by them must still open, in old backups too.
func asUTF16Files(secretKeys []string) (misread []string) {
	for _, key := range secretKeys {
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
				for _, lineEnd := range []string{"", "\n", "\r\n"} {
					saved, _ := unicode.UTF16(order, mark).NewEncoder().String(key + lineEnd) // it replaces what it cannot encode
					misread = append(misread, strings.TrimSpace(saved))
				}
			}
		}
	}
	return misread
}
