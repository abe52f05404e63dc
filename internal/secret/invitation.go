package secret

import "strings"

const invitationPurpose = "invitation opt-out"

// SealInvitation is SignUnsubscribe for an invitation. Retention may delete the subscriber, so the link also holds
// their address key, encrypted. The nonce is derived from the content, because a mail that is retried must not change.
func (k *Keys) SealInvitation(subscriberID [16]byte, list, addressKey string) string {
	plain := append(subscriberID[:], list+" "+addressKey...)
	nonce := keyedDigest(k.nonce, plain)[:k.sealing.NonceSize()]
	return linkEncoding.EncodeToString(k.sealing.Seal(nonce, nonce, plain, []byte(invitationPurpose)))
}

// OpenInvitation reverses SealInvitation.
func (k *Keys) OpenInvitation(sealed string) (subscriberID [16]byte, list, addressKey string, err error) {
	raw, err := linkEncoding.DecodeString(sealed)
	if err != nil {
		return subscriberID, "", "", ErrUnreadable
	}
	plain, err := k.Open(invitationPurpose, raw)
	if err != nil {
		return subscriberID, "", "", err
	}
	list, addressKey, _ = strings.Cut(string(plain[len(subscriberID):]), " ")
	return [16]byte(plain), list, addressKey, nil
}
