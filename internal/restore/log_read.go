package restore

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
	chunkSize = 1 << 20
	// longestRecord is far more than a list's key needs.
	longestRecord = 4096
)

var recordPattern = regexp.MustCompile("^" + recordPrefix + `([a-z-]+):([0-9a-f-]+):([a-z0-9_-]*):([0-9]+):[0-9a-f]{16}`)

// Records are those that have been found in logs. Of the ones that say the same, it keeps the latest.
type Records struct{ latest map[recordKey]time.Time }

// RecordCount is what one text held.
type RecordCount struct {
	Found int `json:"traces"`
	// Foreign ones were damaged, or made by another database.
	Foreign int `json:"foreign_or_damaged"`
}

// Read adds those in a text of any shape and size.
func (s *RecoveryLog) Read(text io.Reader, into *Records) (count RecordCount, err error) {
	if into.latest == nil {
		into.latest = map[recordKey]time.Time{}
	}
	buffer := make([]byte, chunkSize)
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
			until -= longestRecord
		}
		for from := 0; ; from++ {
			next := bytes.Index(buffer[from:held], []byte(recordPrefix))
			if from += next; next < 0 || from >= until {
				break
			}
			if t, ours := s.decode(buffer[from:min(from+longestRecord, held)]); !ours {
				count.Foreign++
			} else if count.Found++; t.at.After(into.latest[t.recordKey]) {
				into.latest[t.recordKey] = t.at
			}
		}
		held = copy(buffer, buffer[until:held])
	}
	return count, nil
}

// decode reads the word that a text starts with.
func (s *RecoveryLog) decode(text []byte) (t record, ours bool) {
	parts := recordPattern.FindSubmatch(text)
	if parts == nil {
		return t, false
	}
	micros, _ := strconv.ParseInt(string(parts[4]), 10, 64) // one that is too large fails the seal
	t = record{recordKey{recordKind(parts[1]), string(parts[2]), string(parts[3])}, time.UnixMicro(micros).UTC()}
	return t, subtle.ConstantTimeCompare(parts[0], []byte(s.encode(t))) == 1
}
