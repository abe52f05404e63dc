package secret

import (
	"crypto/hmac"
	"encoding/base32"
)

const signatureBytes = 16

// Letters and digits only, so that nothing on the way cuts or re-encodes the link.
var linkEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// SignUnsubscribe returns the secret part of an unsubscribe URL, for one list or,
// if that is empty, for all. It is always the same, holds no address and does not expire.
func (k *Keys) SignUnsubscribe(subscriberID [16]byte, list string) string {
	claim := append(subscriberID[:], list...)
	return linkEncoding.EncodeToString(append(keyedDigest(k.unsubscribe, claim)[:signatureBytes], claim...))
}

// OpenUnsubscribe reverses SignUnsubscribe.
func (k *Keys) OpenUnsubscribe(signed string) (subscriberID [16]byte, list string, err error) {
	raw, err := linkEncoding.DecodeString(signed)
	if err != nil || len(raw) < signatureBytes+len(subscriberID) {
		return subscriberID, "", ErrUnreadable
	}
	signature, claim := raw[:signatureBytes], raw[signatureBytes:]
	if !hmac.Equal(signature, keyedDigest(k.unsubscribe, claim)[:signatureBytes]) {
		return subscriberID, "", ErrUnreadable
	}
	return [16]byte(claim), string(claim[len(subscriberID):]), nil
}
