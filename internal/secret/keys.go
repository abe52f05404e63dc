package secret

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"
)

// ErrUnreadable means that a sealed value was made with another key or for
// another purpose, or was changed.
var ErrUnreadable = errors.New("the sealed value cannot be opened")

// Keys are derived from one root. The database's root, its data key, is stored
// there wrapped by the operator's secret key and never changes, so a rotation
// of the secret key only wraps it again.
type Keys struct {
	sealing     cipher.AEAD
	code        []byte
	fingerprint []byte
	unsubscribe []byte
	dataLink    []byte
	nonce       []byte
}

// NewDataKey returns a fresh data key, wrapped by secretKey.
func NewDataKey(secretKey string) []byte {
	return wrap(random(32), secretKey)
}

// OpenDataKey unwraps a data key with any of the secret keys. If it needed a key other than the first, it also
// returns the data key rewrapped with the first.
func OpenDataKey(wrapped []byte, secretKeys []string) (keys *Keys, rewrapped []byte, err error) {
	for i, secretKey := range slices.Concat(secretKeys, asUTF16Files(secretKeys)) {
		dataKey, err := derive([]byte(secretKey)).Open("data key", wrapped)
		if err != nil {
			continue
		}
		if i > 0 {
			rewrapped = wrap(dataKey, secretKeys[0])
		}
		return derive(dataKey), rewrapped, nil
	}
	return nil, nil, ErrUnreadable
}

func wrap(dataKey []byte, secretKey string) []byte {
	return derive([]byte(secretKey)).Seal("data key", dataKey)
}

func derive(root []byte) *Keys {
	key := func(use string) []byte { return must(hkdf.Key(sha256.New, root, nil, "assent "+use, 32)) }
	// XChaCha20's nonce is long enough that random nonces never repeat, even though the key never changes.
	return &Keys{
		must(chacha20poly1305.NewX(key("sealing"))), key("code"), key("fingerprint"), key("unsubscribe"), key("data link"),
		key("nonce"),
	}
}

// must is for calls that fail only on a wrong key size.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Seal encrypts and authenticates plain, for one purpose only.
func (k *Keys) Seal(purpose string, plain []byte) []byte {
	nonce := random(k.sealing.NonceSize())
	return k.sealing.Seal(nonce, nonce, plain, []byte(purpose))
}

// Open reverses Seal.
func (k *Keys) Open(purpose string, sealed []byte) ([]byte, error) {
	size := k.sealing.NonceSize()
	if len(sealed) < size {
		return nil, ErrUnreadable
	}
	plain, err := k.sealing.Open(nil, sealed[:size], sealed[size:], []byte(purpose))
	if err != nil {
		return nil, ErrUnreadable
	}
	return plain, nil
}

// CodeDigest is what is stored in place of an attempt's code. It is keyed,
// since a plain hash of six digits is reversed by trying them all.
func (k *Keys) CodeDigest(attemptID [16]byte, code string) []byte {
	return keyedDigest(k.code, append(attemptID[:], code...))
}

// Fingerprint stands for an address key in logs, and after an erasure.
func (k *Keys) Fingerprint(addressKey string) string {
	return hex.EncodeToString(keyedDigest(k.fingerprint, []byte(addressKey))[:8])
}

func keyedDigest(key, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

// UserFingerprint is Fingerprint for a user's ID. No address key starts like this, so the two never collide.
func (k *Keys) UserFingerprint(userID string) string { return k.Fingerprint("@user " + userID) }
