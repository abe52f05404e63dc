package transfer

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// A spooled claim is its texts, each ended by a NUL, which none can hold; then its times and its flag.

func textsOf(c *consent.Claim) [7]*string {
	return [...]*string{&c.Address.Key, &c.List, &c.Address.Typed, &c.FirstName, (*string)(&c.Status), (*string)(&c.Suppressed), &c.Evidence}
}

func timesOf(c *consent.Claim) [5]*time.Time {
	return [...]*time.Time{&c.CreatedAt, &c.ConfirmedAt, &c.OptedOutAt, &c.LeftAllAt, &c.LeftBy}
}

func encode(c *consent.Claim) []byte {
	size := len(timesOf(c))*8 + 1
	for _, text := range textsOf(c) {
		size += len(*text) + 1
	}
	encoded := make([]byte, 0, size)
	for _, text := range textsOf(c) {
		encoded = append(append(encoded, *text...), 0)
	}
	for _, t := range timesOf(c) {
		encoded = binary.BigEndian.AppendUint64(encoded, uint64(t.UnixMicro()))
	}
	if c.LeftAll {
		return append(encoded, 1)
	}
	return append(encoded, 0)
}

func decode(encoded []byte) (c consent.Claim) {
	tail := encoded[len(encoded)-len(timesOf(&c))*8-1:]
	texts := string(encoded[:len(encoded)-len(tail)])
	for _, text := range textsOf(&c) {
		*text, texts, _ = strings.Cut(texts, "\x00")
	}
	for i, t := range timesOf(&c) {
		*t = time.UnixMicro(int64(binary.BigEndian.Uint64(tail[i*8:]))).UTC()
	}
	c.LeftAll = tail[len(tail)-1] == 1
	return c
}
