package txn

import (
	"errors"
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

func TestADamagedEntryFailsItsCommandAndNoOtherOfTheGroup(t *testing.T) {
	withCommitRig(t, func(r commitRig) {
		r.send("first")
		before := r.send("before")
		damaged := r.sendWith(r.Context(), "damaged", func(tx *Tx) {
			tx.set.Entries = map[string]*store.Entry{"count": {Name: "count", Value: "{"}}
			*Entry[int](tx, "count")++
		})
		after := r.send("after")
		for range 3 { // the first, and then the two sound ones on their own
			r.db.outcomes <- nil
		}

		if err := errors.Join(<-before.answer, <-after.answer); err != nil {
			t.Errorf("a neighbour failed: %v", err)
		}
		if err, ok := errors.AsType[*store.DamagedError](<-damaged.answer); !ok || err.Entry != "count" {
			t.Errorf("got %v, want an error that names the entry", err)
		}
	})
}
