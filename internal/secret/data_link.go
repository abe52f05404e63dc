package secret

import (
	"crypto/hmac"
	"encoding/binary"
	"time"
)

const dataLinkClaimBytes = 16 + 8

// SignDataLink returns the token of a link that opens a subscriber's data until the deadline. Nothing of it is stored,
// and the same arguments give the same token, so that a retry sends the same mail.
func (k *Keys) SignDataLink(subscriberID [16]byte, deadline time.Time) string {
	claim := binary.BigEndian.AppendUint64(subscriberID[:], uint64(deadline.UnixMicro()))
	return linkEncoding.EncodeToString(append(claim, keyedDigest(k.dataLink, claim)...))
}

// OpenDataLink reverses SignDataLink. It leaves the check of the deadline to the caller.
func (k *Keys) OpenDataLink(token string) (subscriberID [16]byte, deadline time.Time, err error) {
	raw, err := linkEncoding.DecodeString(token)
	if err != nil || len(raw) < dataLinkClaimBytes {
		return subscriberID, deadline, ErrUnreadable
	}
	claim, signature := raw[:dataLinkClaimBytes], raw[dataLinkClaimBytes:]
	if !hmac.Equal(signature, keyedDigest(k.dataLink, claim)) {
		return subscriberID, deadline, ErrUnreadable
	}
	return [16]byte(claim), time.UnixMicro(int64(binary.BigEndian.Uint64(claim[16:]))), nil
}
