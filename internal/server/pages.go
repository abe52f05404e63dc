package server

import (
	"net/http"
	"sync"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/pages"
	"github.com/assent-mail/assent/internal/pages/view"
)

// newRenderer takes the origin's path as base.
func newRenderer(cfg *config.Config, languages *locale.Catalog, base string) (*view.Renderer, error) {
	current, _ := cfg.File.Snapshot("") // With nothing stored, nothing can be damaged.
	return view.New(view.Options{
		Site: view.Site{
			Name: current.Publisher.Name, LogoURL: current.Publisher.LogoURL, Base: base,
			HasSignup: len(current.Active) > 0, Capturing: cfg.Sender == config.SenderCapture,
		},
		Color: current.Publisher.Color, Languages: languages, Folder: cfg.Templates,
	})
}

func (s *Server) registerPages(mux *http.ServeMux, proxies *httpreq.Proxies) (*pages.Pages, error) {
	renderer, err := newRenderer(s.config, s.languages, s.Origin.EscapedPath())
	if err != nil {
		return nil, err
	}
	options := pages.Options{
		Allowance: s.app.Allowance, Commits: s.app.Commits, Links: s.app.Links, ReaderRequests: s.app.ReaderRequests,
		Lists: s.app.Lists, Signups: s.app.Signups, Subscribers: s.app.Subscribers, Observe: s.metrics.Observe,
		Keys: s.keys, Languages: s.languages, Renderer: renderer, Composer: s.composer,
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

// SignupFormCheck returns the doctor's test of whether the signup form asks for a list's required fields.
func SignupFormCheck(cfg *config.Config) func(*lists.List) error {
	load := sync.OnceValues(func() (*view.Renderer, error) {
		languages, err := loadLanguages(cfg)
		if err != nil {
			return nil, err
		}
		return newRenderer(cfg, languages, "")
	})
	return func(list *lists.List) error {
		var required []view.Field
		for _, each := range list.Fields {
			if each.Required {
				required = append(required, view.Field{Key: each.Key, Label: each.Label, Required: true})
			}
		}
		if cfg.Templates == "" || required == nil {
			return nil
		}
		renderer, err := load()
		if err != nil {
			return err
		}
		return renderer.CheckFields(view.List{Key: list.Key, Name: list.Name, ConsentText: list.ConsentText}, required)
	}
}
