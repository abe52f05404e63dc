package secret

import (
	"encoding/base64"
	"encoding/binary"
	"testing"
	"time"
)

// The fuzzer's processes must agree on the keys, so these are not random.
var ours, theirs = derive([]byte("ours")), derive([]byte("theirs"))

// A pass is good for its own purpose and keys only, and no edit of it grants anything else.
func FuzzPass(f *testing.F) {
	const granted = 1_800_000_000_000
	nonce := make([]byte, ours.sealing.NonceSize())
	genuine := base64.RawURLEncoding.EncodeToString(ours.sealing.Seal(nonce, nonce, binary.BigEndian.AppendUint64(nil, granted), []byte("pass inbox")))
	f.Add("inbox", genuine, int64(granted))
	f.Add("inbo", genuine[:40], int64(-1))

	f.Fuzz(func(t *testing.T, purpose, pass string, milliseconds int64) {
		got := ours.PassDeadline(purpose, pass)
		if !got.IsZero() && (purpose != "inbox" || got.UnixMilli() != granted) || got.IsZero() && purpose == "inbox" && pass == genuine {
			t.Fatalf("%q is good for %q until %v", pass, purpose, got)
		}
		made := ours.NewPass(purpose, time.UnixMilli(milliseconds))
		if got := ours.PassDeadline(purpose, made); got.UnixMilli() != milliseconds {
			t.Fatalf("a pass until %d ends at %d", milliseconds, got.UnixMilli())
		}
		if !ours.PassDeadline(purpose+"x", made).IsZero() || !theirs.PassDeadline(purpose, made).IsZero() {
			t.Fatalf("a pass for %q is good elsewhere", purpose)
		}
	})
}

// A link opens to what was signed, and no edit of it names another reader or list.
func FuzzUnsubscribeLink(f *testing.F) {
	reader := [16]byte{1, 2, 3}
	genuine := ours.SignUnsubscribe(reader, "weekly")
	f.Add(genuine, "weekly")
	f.Add(genuine[:52], "")

	f.Fuzz(func(t *testing.T, signed, list string) {
		if id, opened, err := ours.OpenUnsubscribe(signed); err == nil && (id != reader || opened != "weekly") {
			t.Fatalf("%q opens to %x, %q", signed, id, opened)
		}
		var id [16]byte
		copy(id[:], signed)
		made := ours.SignUnsubscribe(id, list)
		if gotID, gotList, err := ours.OpenUnsubscribe(made); err != nil || gotID != id || gotList != list {
			t.Fatalf("the link of %x, %q opens to %x, %q (%v)", id, list, gotID, gotList, err)
		}
		if _, _, err := theirs.OpenUnsubscribe(made); err == nil {
			t.Fatal("other keys open the link")
		}
	})
}
