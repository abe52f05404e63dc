package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"regexp"
	"testing"
	"time"
)

func newKeys(t *testing.T) *Keys {
	t.Helper()
	keys, _, err := OpenDataKey(NewDataKey("one"), []string{"one"})
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestTokensHave32BytesAndSurviveMailClients(t *testing.T) {
	token, code := regexp.MustCompile(`^[\w-]{42}[A-Za-z0-9]$`), regexp.MustCompile(`^\d{6}$`)
	seen := map[string]bool{}
	for range 10_000 {
		made := NewToken()
		raw, _ := base64.RawURLEncoding.DecodeString(made)
		if len(raw) != 32 || !token.MatchString(made) || seen[made] {
			t.Fatalf("token %q", made)
		}
		seen[made] = true
		if made := NewCode(); !code.MatchString(made) {
			t.Fatalf("code %q", made)
		}
	}
}

func TestSealedValuesOpenOnlyWithTheirKeyAndPurpose(t *testing.T) {
	keys := newKeys(t)
	sealed := keys.Seal("mail", []byte("token"))
	if plain, err := keys.Open("mail", sealed); err != nil || string(plain) != "token" {
		t.Fatalf("got %q, %v", plain, err)
	}
	_, otherPurpose := keys.Open("cookie", sealed)
	_, otherKey := newKeys(t).Open("mail", sealed)
	_, cutOff := keys.Open("mail", sealed[:5])
	for _, err := range []error{otherPurpose, otherKey, cutOff} {
		if !errors.Is(err, ErrUnreadable) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRotationKeepsTheDataKey(t *testing.T) {
	wrapped := NewDataKey("old")
	before, rewrapped, err := OpenDataKey(wrapped, []string{"new", "old"})
	if err != nil {
		t.Fatal(err)
	}
	after, again, err := OpenDataKey(rewrapped, []string{"new"})
	if err != nil || again != nil || after.Fingerprint("a") != before.Fingerprint("a") {
		t.Errorf("after rotation: %v, rewrapped again: %v", err, again != nil)
	}
	if _, _, err := OpenDataKey(rewrapped, []string{"old"}); err == nil {
		t.Error("the old key still opens it")
	}
}

func TestCodeDigestsDependOnKeyAndAttempt(t *testing.T) {
	keys := newKeys(t)
	digest := keys.CodeDigest([16]byte{1}, "123456")
	if bytes.Equal(digest, keys.CodeDigest([16]byte{2}, "123456")) || bytes.Equal(digest, newKeys(t).CodeDigest([16]byte{1}, "123456")) {
		t.Error("equal digests")
	}
}

func TestPassKeepsItsDeadlineAndPurpose(t *testing.T) {
	keys, deadline := newKeys(t), time.UnixMilli(1_800_000_000_000)
	pass := keys.NewPass("confirm", deadline)
	if got := keys.PassDeadline("confirm", pass); !got.Equal(deadline) {
		t.Errorf("got %v", got)
	}
	if !keys.PassDeadline("renew", pass).IsZero() || !keys.PassDeadline("confirm", pass[1:]).IsZero() || !keys.PassDeadline("confirm", "%").IsZero() {
		t.Error("a foreign or damaged pass has a deadline")
	}
}
