package secret

import "strings"

// AddressLink is a kind of unsubscribe link that holds the address key, encrypted, because retention may delete its subscriber.
type AddressLink string

// The kinds.
const (
	InvitationLink  AddressLink = "invitation opt-out"
	UnconfirmedLink AddressLink = "unconfirmed opt-out"
)

// SealAddressLink is SignUnsubscribe for a reader who has not confirmed.
// The nonce is derived from the content, because a mail or webhook that is retried must not change.
func (k *Keys) SealAddressLink(kind AddressLink, subscriberID [16]byte, list, addressKey string) string {
	plain := append(subscriberID[:], list+" "+addressKey...)
	nonce := keyedDigest(k.nonce, append([]byte(kind), plain...))[:k.sealing.NonceSize()]
	return linkEncoding.EncodeToString(k.sealing.Seal(nonce, nonce, plain, []byte(kind)))
}

// OpenAddressLink reverses SealAddressLink.
func (k *Keys) OpenAddressLink(kind AddressLink, sealed string) (subscriberID [16]byte, list, addressKey string, err error) {
	raw, err := linkEncoding.DecodeString(sealed)
	if err != nil {
		return subscriberID, "", "", ErrUnreadable
	}
	plain, err := k.Open(string(kind), raw)
	if err != nil {
		return subscriberID, "", "", err
	}
	list, addressKey, _ = strings.Cut(string(plain[len(subscriberID):]), " ")
	return [16]byte(plain), list, addressKey, nil
}
