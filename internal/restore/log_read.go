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

// Records are those that have been found in logs. Of those that differ only in their time, the latest is kept.
type Records struct{ latest map[recordKey]time.Time }

// RecordCount is what one text held.
type RecordCount struct {
	Found int `json:"traces"`
	// Foreign ones were damaged, or made by another database.
	Foreign int `json:"foreign_or_damaged"`
	// Latest is the time of the newest record or checkpoint.
	Latest time.Time `json:"latest,omitzero"`
}

// Read finds the records in a text of any shape and size.
func (s *RecoveryLog) Read(text io.Reader, into *Records) (count RecordCount, err error) {
	if into.latest == nil {
		into.latest = map[recordKey]time.Time{}
	}
	buffer := make([]byte, chunkSize)
	for filled, ended := 0, false; !ended; {
		read, err := text.Read(buffer[filled:])
		filled, ended = filled+read, errors.Is(err, io.EOF)
		if err != nil && !ended {
			return count, err
		}
		if filled < len(buffer) && !ended {
			continue
		}
		// A record that starts near the end may be cut off, so it waits for the next round.
		until := filled
		if !ended {
			until -= longestRecord
		}
		s.readChunk(buffer[:filled], until, into, &count)
		filled = copy(buffer, buffer[until:filled])
	}
	return count, nil
}

// readChunk reads the records that start before until.
func (s *RecoveryLog) readChunk(chunk []byte, until int, into *Records, count *RecordCount) {
	for from := 0; ; from++ {
		next := bytes.Index(chunk[from:], []byte(recordPrefix))
		from += next
		if next < 0 || from >= until {
			return
		}
		found, ours := s.decode(chunk[from:min(from+longestRecord, len(chunk))])
		if !ours {
			count.Foreign++
			continue
		}
		if found.kind != checkpointRecord {
			count.Found++
		}
		if found.at.After(count.Latest) {
			count.Latest = found.at
		}
		if found.at.After(into.latest[found.recordKey]) {
			into.latest[found.recordKey] = found.at
		}
	}
}

// decode reads the record that a text starts with.
func (s *RecoveryLog) decode(text []byte) (t record, ours bool) {
	parts := recordPattern.FindSubmatch(text)
	if parts == nil {
		return t, false
	}
	micros, _ := strconv.ParseInt(string(parts[4]), 10, 64) // one that is too large fails the seal
	t = record{recordKey{recordKind(parts[1]), string(parts[2]), string(parts[3])}, time.UnixMicro(micros).UTC()}
	return t, subtle.ConstantTimeCompare(parts[0], []byte(s.encode(t))) == 1
}
