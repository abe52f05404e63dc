package secret

import (
	"bytes"
	"testing"
)

func TestAnAddressLinkIsAlwaysTheSameAndHidesTheAddress(t *testing.T) {
	ours, theirs, id := derive([]byte("ours")), derive([]byte("theirs")), [16]byte{1, ' '}
	const email = "ana@example.org"
	link := ours.SealAddressLink(InvitationLink, id, "weekly", email)
	if again := ours.SealAddressLink(InvitationLink, id, "weekly", email); again != link {
		t.Errorf("a second link is %s, want %s", again, link)
	}
	if raw, _ := linkEncoding.DecodeString(link); bytes.Contains(raw, []byte(email)) {
		t.Error("the link shows the address")
	}
	if gotID, list, key, err := ours.OpenAddressLink(InvitationLink, link); err != nil || gotID != id || list != "weekly" || key != email {
		t.Errorf("it opens as %v, %q, %q, %v", gotID, list, key, err)
	}
	if _, _, _, err := theirs.OpenAddressLink(InvitationLink, link); err == nil {
		t.Error("another key opens it")
	}
	if other := ours.SealAddressLink(UnconfirmedLink, id, "weekly", email); other[:16] == link[:16] {
		t.Error("the two kinds share a nonce")
	}
}
