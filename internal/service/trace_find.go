package service

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"io"
	"regexp"
	"strconv"
	"time"
)

const (
	traceChunk = 1 << 20
	// longestTrace is far more than a list's key needs.
	longestTrace = 4096
)

var traceWord = regexp.MustCompile("^" + tracePrefix + `([a-z-]+):([0-9a-f-]+):([a-z0-9_-]*):([0-9]+):[0-9a-f]{16}`)

// Traces are those that have been found in logs. Of the ones that say the same, it keeps the latest.
type Traces struct{ latest map[traced]time.Time }

// TraceCount is what one text held.
type TraceCount struct {
	Found int `json:"traces"`
	// Foreign ones were damaged, or made by another database.
	Foreign int `json:"foreign_or_damaged"`
}

// FindTraces adds those in a text of any shape and size.
func (s *Service) FindTraces(text io.Reader, into *Traces) (count TraceCount, err error) {
	if into.latest == nil {
		into.latest = map[traced]time.Time{}
	}
	buffer := make([]byte, traceChunk)
	for held, ended := 0, false; !ended; {
		read, err := text.Read(buffer[held:])
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return count, err
		}
		if held += read; held < len(buffer) && !ended {
			continue
		}
		// A word that starts near the end may be cut off, and waits for the next round.
		until := held
		if !ended {
			until -= longestTrace
		}
		for from := 0; ; from++ {
			next := bytes.Index(buffer[from:held], []byte(tracePrefix))
			if from += next; next < 0 || from >= until {
				break
			}
			if t, ours := s.parseTrace(buffer[from:min(from+longestTrace, held)]); !ours {
				count.Foreign++
			} else if count.Found++; t.at.After(into.latest[t.traced]) {
				into.latest[t.traced] = t.at
			}
		}
		held = copy(buffer, buffer[until:held])
	}
	return count, nil
}

// parseTrace reads the word that a text starts with.
func (s *Service) parseTrace(text []byte) (t trace, ours bool) {
	parts := traceWord.FindSubmatch(text)
	if parts == nil {
		return t, false
	}
	micros, _ := strconv.ParseInt(string(parts[4]), 10, 64) // one that is too large fails the seal
	t = trace{traced{traceKind(parts[1]), string(parts[2]), string(parts[3])}, time.UnixMicro(micros).UTC()}
	return t, subtle.ConstantTimeCompare(parts[0], []byte(s.wordOf(t))) == 1
}
