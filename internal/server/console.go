package server

import (
	"context"
	"net/http"

	"github.com/assent-mail/assent/internal/console"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/web"
)

// registerConsole comes after registerPages, whose inbox link it lets open the console too.
func (s *Server) registerConsole(mux *http.ServeMux, proxies *web.Proxies) error {
	c, err := console.Register(mux, console.Options{
		Service: s.service, Keys: s.keys, Composer: s.composer, Languages: s.languages,
		Doctor: doctor.Doctor{Config: s.config, Resend: s.resend, Origin: s.Origin, Marks: s.db},
		Origin: s.Origin, InboxLink: s.InboxLink, Config: s.config, Proxies: proxies, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.workers = append(s.workers, func(ctx context.Context) {
		<-ctx.Done()
		c.Close()
	})
	return nil
}
