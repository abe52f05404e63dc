// Package secret makes tokens and codes, and keeps them unreadable at rest.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

const tokenBytes = 32

// NewToken returns 32 random bytes as base64url. Its last character carries
// only four bits and so is never "-" or "_", which mail clients cut off links.
func NewToken() string {
	return base64.RawURLEncoding.EncodeToString(random(tokenBytes))
}

// NewCode returns six random digits.
func NewCode() string {
	return fmt.Sprintf("%06d", binary.BigEndian.Uint64(random(8))%1_000_000)
}

// Digest is what is stored in place of a token.
func Digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // it never fails
	return b
}
