package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const day = 24 * time.Hour

// number formats a number with commas between the thousands.
func number(n int) string {
	if n < 0 {
		return "−" + number(-n)
	}
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// counted formats a count with a noun whose plural adds an s.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

// percent is at most 100: a period's confirmations may answer mails from before it.
func percent(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", min(100*float64(part)/float64(whole), 100))
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") + " UTC" }

// span is a duration as people say it.
func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return counted(max(int(d/time.Second), 1), "second")
	case d < 2*time.Hour:
		return counted(int(d.Round(time.Minute)/time.Minute), "minute")
	case d < 2*day:
		return counted(int(d.Round(time.Hour)/time.Hour), "hour")
	}
	return counted(int(d.Round(day)/day), "day")
}

func (s *shell) ago(t time.Time) string {
	if since := s.Commits.Now().Sub(t); since >= time.Minute {
		return span(since) + " ago"
	}
	return "just now"
}

// and joins names as a sentence does.
func and(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// sentence turns a job's stored failure reason into a sentence.
func sentence(reason string) string {
	if reason == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(reason)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(reason[size:], ".") + "."
}

// prose joins the sentences that are not empty.
func prose(sentences ...string) string {
	return strings.Join(strings.Fields(strings.Join(sentences, " ")), " ")
}
