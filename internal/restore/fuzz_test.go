package restore

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/secret"
)

// A trace is found whatever stands around it and wherever a chunk ends, and no edit of one yields another.
func FuzzRecoveryLog(f *testing.F) {
	// The fuzzer's processes must agree on the keys, so the data key is a fixed one, wrapped by "key".
	wrapped, _ := hex.DecodeString("5b9d7de14e4016cfdf8ffacda4ef8af80830c926c12057011ed6120111aafa90c4f44905" +
		"d15bb48633c84290b6dd8e2d19ce2f8da0adac5e37acdb00b5b21f8348fdedd8f478d71c")
	keys, _, err := secret.OpenDataKey(wrapped, []string{"key"})
	if err != nil {
		f.Fatal(err)
	}
	s := &RecoveryLog{Keys: keys}
	genuine := record{recordKey{optOutRecord, keys.Fingerprint("ana@example.org"), "weekly"}, time.UnixMicro(1_800_000_000_000_000).UTC()}
	word := s.encode(genuine)
	f.Add(`{"msg":"keep for a restore","trace":"`, `"}`, uint16(0))
	f.Add(word[:30], word, uint16(longestRecord+20))
	f.Add(strings.Replace(word, "weekly", "", 1), "0:"+recordPrefix, uint16(20))

	f.Fuzz(func(t *testing.T, before, after string, toChunkEnd uint16) {
		text := before + word + after
		if toChunkEnd > 0 {
			text = strings.Repeat("\n", chunkSize-int(toChunkEnd)) + text
		}
		var found Records
		count, err := s.Read(strings.NewReader(text), &found)
		if err != nil || count.Found != strings.Count(text, word) || count.Found+count.Foreign != strings.Count(text, recordPrefix) {
			t.Fatalf("counted %+v (%v)", count, err)
		}
		if len(found.latest) != 1 || !found.latest[genuine.recordKey].Equal(genuine.at) {
			t.Fatalf("found %v", found.latest)
		}
	})
}
