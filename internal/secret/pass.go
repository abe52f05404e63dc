package secret

import (
	"encoding/base64"
	"encoding/binary"
	"time"
)

// NewPass returns a value for a cookie or a URL that proves, until the
// deadline, that its holder was let in for this purpose. It needs no storage.
func (k *Keys) NewPass(purpose string, deadline time.Time) string {
	plain := binary.BigEndian.AppendUint64(nil, uint64(deadline.UnixMilli()))
	return base64.RawURLEncoding.EncodeToString(k.Seal("pass "+purpose, plain))
}

// PassDeadline returns when a pass ends: the zero time, which is long past,
// for one that was not made for this purpose.
func (k *Keys) PassDeadline(purpose, pass string) time.Time {
	sealed, err := base64.RawURLEncoding.DecodeString(pass)
	if err != nil {
		return time.Time{}
	}
	plain, err := k.Open("pass "+purpose, sealed)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(binary.BigEndian.Uint64(plain)))
}
