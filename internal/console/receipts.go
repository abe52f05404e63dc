package console

import (
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/privacy"
)

// receiptMemory is how long a form that is sent again still gets its first receipt.
const receiptMemory = time.Hour

// receipts keeps a double-click or a reload from replacing an erasure's receipt with that of a second erasure,
// which finds nothing. No receipt is stored in the database, so each replica knows only its own.
type receipts struct {
	byForm sync.Map // string → func() (*privacy.Receipt, error)
}

// once runs erase for the first request with a form, and gives its receipt to the later ones. A failure can be retried.
func (r *receipts) once(form string, erase func() (*privacy.Receipt, error)) (*privacy.Receipt, error) {
	first, isRepeat := r.byForm.LoadOrStore(form, sync.OnceValues(erase))
	if !isRepeat {
		time.AfterFunc(receiptMemory, func() { r.byForm.Delete(form) })
	}
	receipt, err := first.(func() (*privacy.Receipt, error))()
	if err != nil {
		r.byForm.Delete(form)
	}
	return receipt, err
}
