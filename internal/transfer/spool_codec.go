package transfer

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/field"
)

// A spooled entry is its texts, each ended by a NUL, which none can hold; then its times, its flags and its reason.
// Any fields come last, after another NUL, so that an entry without them keeps the bytes that WithdrawalsDigest needs.

func textsOf(c *consent.Claim) [7]*string {
	return [...]*string{
		&c.Address.Key, &c.List, &c.Address.Typed, &c.FirstName, (*string)(&c.Status), (*string)(&c.Suppressed), &c.Evidence,
	}
}

func timesOf(c *consent.Claim) [5]*time.Time {
	return [...]*time.Time{&c.CreatedAt, &c.ConfirmedAt, &c.OptedOutAt, &c.LeftAllAt, &c.LeftBy}
}

const (
	leftAllFlag = 1 << iota
	objectsFlag
)

func encode(e *entry) []byte {
	size := len(timesOf(&e.Claim))*8 + 1 + len(e.Reason) + 1 + len(e.Fields)
	for _, text := range textsOf(&e.Claim) {
		size += len(*text) + 1
	}
	encoded := make([]byte, 0, size)
	for _, text := range textsOf(&e.Claim) {
		encoded = append(append(encoded, *text...), 0)
	}
	for _, t := range timesOf(&e.Claim) {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(t.UnixMicro()))
	}
	var flags byte
	if e.LeftAll {
		flags |= leftAllFlag
	}
	if e.objects {
		flags |= objectsFlag
	}
	encoded = append(append(encoded, flags), e.Reason...)
	if e.Fields != "" {
		encoded = append(append(encoded, 0), e.Fields...)
	}
	return encoded
}

func decode(encoded []byte) (e entry) {
	rest := string(encoded)
	for _, text := range textsOf(&e.Claim) {
		*text, rest, _ = strings.Cut(rest, "\x00")
	}
	for _, t := range timesOf(&e.Claim) {
		*t, rest = time.UnixMicro(int64(binary.BigEndian.Uint64([]byte(rest[:8])))).UTC(), rest[8:]
	}
	e.LeftAll, e.objects = rest[0]&leftAllFlag != 0, rest[0]&objectsFlag != 0
	reason, fields, _ := strings.Cut(rest[1:], "\x00")
	e.Reason, e.Fields = reason, field.Values(fields)
	return e
}
