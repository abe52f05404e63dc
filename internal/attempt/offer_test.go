package attempt

import (
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"
)

func TestEvenTheRightCodeDoesNotConfirmADownloadsMail(t *testing.T) {
	now, digest := time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC), []byte("right")
	a := Issue(uuid.New(), Newsletter, Request{Mode: OfferOnly}, Credentials{CodeDigest: digest}, Mail{}, time.Hour, now)
	a.MarkSent("", now)
	if err := a.TryCode(digest, false, now); !errors.Is(err, ErrWrongCode) {
		t.Errorf("got %v, want the code to be wrong", err)
	}
}
