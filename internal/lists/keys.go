package lists

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxKeyStem leaves room for a prefix and a checksum within the limit of every kind of key.
const maxKeyStem = 35

var (
	accentsAndApostrophes = regexp.MustCompile(`[\pM'’]`)
	notOfAKey             = regexp.MustCompile(`[^a-z0-9]+`)
	beyondASCII           = regexp.MustCompile(`[^\PL\x00-\x7f]`)
	// Unicode does not split these Latin letters into a plain one and an accent.
	plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i")
)

// KeyFrom makes the key of a list or an offer from its name, such as "anas-cafe" from "Ana's Café".
// If the key cannot spell the whole name, it ends in the name's checksum, so that two such names get two keys.
func KeyFrom(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	plain := plainLetters.Replace(accentsAndApostrophes.ReplaceAllString(norm.NFD.String(name), ""))
	key := strings.Trim(notOfAKey.ReplaceAllString(plain, "-"), "-")
	if name == "" || key != "" && len(key) <= maxKeyStem && !beyondASCII.MatchString(plain) {
		return key
	}
	stem := strings.TrimRight(key[:min(len(key), maxKeyStem)], "-")
	return fmt.Sprintf("%s-%08x", cmp.Or(stem, "n"), crc32.ChecksumIEEE([]byte(name)))
}

// FieldKeyFrom makes the key of a field from its label.
func FieldKeyFrom(label string) string {
	key := strings.ReplaceAll(KeyFrom(label), "-", "_")
	if strings.IndexFunc(key, unicode.IsDigit) == 0 { // It must start with a letter.
		return "field_" + key
	}
	return key
}
