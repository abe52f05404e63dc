package service

import (
	"context"

	"github.com/assent-mail/assent/internal/store"
)

// Mailable is ErrRestoring until a database that was restored has been brought
// up to date: it would name readers who have left since.
func (s *Service) Mailable(ctx context.Context) error {
	if s.atHome.Load() { // a restore needs a restart
		return nil
	}
	home, err := s.store.Home(ctx)
	if err != nil {
		return err
	}
	switch marked, err := s.store.Mark(ctx, store.HomeMark); {
	case err != nil:
		return err
	case marked != home:
		return ErrRestoring
	}
	s.atHome.Store(true)
	return nil
}
