package smtp

import (
	"fmt"
	"strings"
)

// Headers are encoded here for correctness, not speed: writing the whole message takes about 4% of a
// signup's CPU time. Package mime, and the mail libraries that build on it, never encode ASCII. A subject
// with "=?" would be shown as other text, and a long word would overflow its line. Its encoded words
// also leave no room for the header's name, and may hold characters that are forbidden in a sender's name.

const (
	// foldAt is the limit for a header line with encoded words (RFC 2047, 2).
	foldAt = 76
	// maxWord fits beside the longest name. Some readers take a first line that is empty for a space.
	maxWord = foldAt - len("Reply-To: ")

	wordStart, wordEnd = "=?utf-8?q?", "?="
)

var quotedPairs = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// mailbox puts a name, quoted or encoded, before a path.
func mailbox(name, path string) string {
	if name == "" {
		return path
	}
	if quoted := `"` + quotedPairs.Replace(name) + `"`; isPlain(quoted) {
		return quoted + " " + path
	}
	return encodeWords(name) + " " + path
}

// unstructured is free text, such as a subject.
func unstructured(text string) string {
	if isPlain(text) {
		return text
	}
	return encodeWords(text)
}

// isPlain reports whether text can be folded at its spaces, and would be read as it is.
func isPlain(text string) bool {
	isUnprintable := func(r rune) bool { return r < ' ' || r > '~' }
	for word := range strings.SplitSeq(text, " ") {
		if word == "" || len(word) > maxWord || strings.ContainsFunc(word, isUnprintable) {
			return false
		}
	}
	return !strings.Contains(text, "=?") // a reader would decode it (RFC 2047, 7)
}

// encodeWords keeps to the characters that are allowed in a name too (RFC 2047, 5).
func encodeWords(text string) string {
	var words []string
	word := make([]byte, 0, 2*maxWord)
	for _, r := range text {
		before := len(word)
		switch {
		case r == ' ':
			word = append(word, '_')
		case 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("!*+-/", r):
			word = append(word, byte(r))
		default:
			for _, b := range []byte(string(r)) {
				word = fmt.Appendf(word, "=%02X", b)
			}
		}
		if len(wordStart)+len(word)+len(wordEnd) > maxWord {
			words = append(words, wordStart+string(word[:before])+wordEnd)
			word = append(word[:0], word[before:]...)
		}
	}
	if len(word) > 0 {
		words = append(words, wordStart+string(word)+wordEnd)
	}
	return strings.Join(words, " ")
}

// writeFolded breaks a header at spaces (RFC 5322, 2.2.3). The value is
// already encoded, and so holds no line break of its own.
func (l *letter) writeFolded(name, value string) {
	l.write(name)
	column := len(name)
	for word := range strings.SplitSeq(value, " ") {
		if column+1+len(word) > foldAt {
			l.write("\r\n")
			column = 0
		}
		l.write(" ", word)
		column += 1 + len(word)
	}
	l.write("\r\n")
}
