package storetest

import (
	"errors"
	"slices"
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

func capture(t *testing.T, db store.Store, recipients ...string) (mails []*store.CapturedMail) {
	t.Helper()
	for _, recipient := range recipients {
		mail := newCaptured(recipient)
		check(t, db.Capture(t.Context(), mail))
		mails = append(mails, mail)
	}
	return mails
}

func takeAll(t *testing.T, db store.Store, recipient string) (taken []*store.CapturedMail, err error) {
	for range 100 {
		mail, err := db.TakeCaptured(t.Context(), recipient)
		if errors.Is(err, store.ErrNotFound) {
			return taken, nil
		} else if err != nil {
			return nil, err
		}
		taken = append(taken, mail)
	}
	return nil, errors.New("the inbox never ran dry")
}

func capturedMailIsTakenOnceAndOldestFirst(t *testing.T, d Database) {
	db := d.Store(t)
	mails := capture(t, db, "ana", "ben", "ana")
	taken, err := takeAll(t, db, "ana")
	check(t, err)
	wantEqual(t, "the mails taken", idsOf(taken...), idsOf(mails[0], mails[2]))

	check(t, db.Capture(t.Context(), mails[0]))
	taken, err = takeAll(t, db, "ana")
	check(t, err)
	wantRecords(t, "after a mail was captured again", taken)

	kept, err := db.Captured(t.Context(), mails[0].ID)
	check(t, err)
	wantEqual(t, "a mail that was taken, when read", kept.Sealed, mails[0].Sealed)
}

func competingTakersShareNoMail(t *testing.T, d Database) {
	handles := []store.Store{d.Store(t), d.Store(t)}
	mails := capture(t, handles[0], slices.Repeat([]string{"ana"}, 30)...)

	taken := make([][]*store.CapturedMail, 6)
	together(t, len(taken), func(i int) (err error) {
		taken[i], err = takeAll(t, handles[i%2], "ana")
		return err
	})
	wantRecords(t, "all takers together", slices.Concat(taken...), mails...)
}

func pruningKeepsTheNewestMail(t *testing.T, d Database) {
	db := d.Store(t)
	newestFirst := capture(t, db, "ana", "ben", "cy", "ana")
	slices.Reverse(newestFirst)
	newest := func(limit int) []*store.CapturedMail {
		mails, err := db.NewestCaptured(t.Context(), limit)
		check(t, err)
		return mails
	}
	wantEqual(t, "the newest three", newest(3), newestFirst[:3])
	for _, keep := range []int{5, 4, 2} {
		check(t, db.PruneCaptured(t.Context(), keep))
		wantEqual(t, "the mails kept", newest(10), newestFirst[:min(keep, 4)])
	}
}
