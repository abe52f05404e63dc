package check

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/assent-mail/assent/faults/history"
)

func (j *judge) judgeLogs() error {
	// Tokens and codes are too many to search for one by one, so each word is looked up.
	words := map[string]bool{}
	for address, p := range j.People {
		local, _, _ := strings.Cut(address, "@")
		words[local] = true
		for _, mail := range p.Mails {
			words[mail.Token], words[mail.Code] = true, true
		}
	}
	texts := append([]string{"@" + history.Domain, history.Wording}, j.Secrets...)
	for _, path := range j.Logs {
		if err := j.judgeLog(path, words, texts); err != nil {
			return err
		}
	}
	return nil
}

func (j *judge) judgeLog(path string, words map[string]bool, texts []string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		line := lines.Text()
		j.count("log lines searched")
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) }) || hasWord(line, words) {
			j.fail(Secrets, nil, "%s has: %.500s", filepath.Base(path), line)
		}
	}
	return lines.Err()
}

func hasWord(line string, words map[string]bool) bool {
	// Six digits may also be a process ID in PostgreSQL's brackets, part of a fraction, or a metric's value.
	const codeLength = 6
	endsWord := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.[/", r)
	}
	isMetric := strings.HasPrefix(line, "assent_") || strings.HasPrefix(line, "go_") || strings.HasPrefix(line, "process_")
	if isMetric {
		line = line[:strings.LastIndexByte(line, ' ')+1]
	}
	for word := range strings.FieldsFuncSeq(line, endsWord) {
		if words[strings.TrimSuffix(word, ".")] {
			return true
		}
		for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(".[/", r) }) {
			if len(part) != codeLength && words[part] {
				return true
			}
		}
	}
	return false
}
