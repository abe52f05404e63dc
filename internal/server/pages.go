package server

import (
	"net/http"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/pages"
	"github.com/assent-mail/assent/internal/web"
)

func (s *Server) registerPages(mux *http.ServeMux, proxies *web.Proxies) (*pages.Pages, error) {
	options := pages.Options{
		Service: s.service, Keys: s.keys, Languages: s.languages, Composer: s.composer,
		Origin: s.Origin, Config: s.config, Proxies: proxies, Log: s.log,
	}
	if s.config.Sender == config.SenderCapture {
		options.Inbox = s.inbox
	}
	public := pages.Register(mux, options)
	if options.Inbox != nil {
		s.InboxLink = public.InboxLink()
	}
	return public, nil
}
