package store

import (
	"context"
	"errors"
	"sync/atomic"
)

// RestoreGuard refuses to name recipients while a restore is pending.
type RestoreGuard struct {
	Entries Entries
	atHome  atomic.Bool
}

// ErrRestoring refuses to name recipients until a restore has been finished.
var ErrRestoring = errors.New("the database has been restored, and may not know who has left since: see assent restore --help")

// Check is ErrRestoring until a database that was restored has been brought
// up to date: it would name readers who have left since.
func (s *RestoreGuard) Check(ctx context.Context) error {
	if s.atHome.Load() { // a restore needs a restart
		return nil
	}
	switch restored, err := RestoredAs(ctx, s.Entries); {
	case err != nil:
		return err
	case restored != "":
		return ErrRestoring
	}
	s.atHome.Store(true)
	return nil
}
