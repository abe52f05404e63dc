package clients

import (
	"net/http"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/faults/rig"
)

// bySQL calls a function in a transaction of the application's own, and repeats that until its end is known.
func (p *person) bySQL(op history.Op, query string, args ...any) {
	for ended := false; !ended; {
		try := history.Try{Sent: time.Now()}
		if err := p.transact(op.Detail == history.Rollback, query, args); err == nil {
			try.Status = http.StatusOK
		}
		try.Ended = time.Now()
		op.Tries = append(op.Tries, try)
		ended = try.Status != 0 || !rig.Sleep(p.ctx, time.Second/2)
	}
	p.note(&op)
	p.Crowd.Ops.Add(1)
}

func (p *person) transact(rollBack bool, query string, args []any) error {
	tx, err := p.rig.DB.BeginTx(p.ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it fails after a commit
	if _, err := tx.ExecContext(p.ctx, query, args...); err != nil {
		return err
	}
	// Later requests commit meanwhile, and a worker that kept a cursor would pass this one by.
	rig.Sleep(p.ctx, time.Duration(p.dice.IntN(300))*time.Millisecond)
	if rollBack {
		return nil
	}
	return tx.Commit()
}
