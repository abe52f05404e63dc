package console

import (
	"net/http"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
)

// showAfterCounting is show for a page that reads a whole list, which can take seconds.
// The menu and a progress bar go out at once, and the content follows when count has filled in the page.
func (s *shell) showAfterCounting(v *visit, name string, page any, count func() error) error {
	framed, out := s.frame(v, page), httplimit.NewTransfer(v.w, v.r)
	send := func(name string, parts ...string) {
		for _, part := range parts {
			if err := s.templates[name]().ExecuteTemplate(out, part, framed); err != nil && v.ctx.Err() == nil {
				s.Log.WarnContext(v.ctx, "a part of a page was not sent", "page", name, "error", err)
			}
		}
		_ = http.NewResponseController(v.w).Flush() // a browser that has gone ends the context
	}
	startPage(v, http.StatusOK)
	send(name, "top", "counting")
	if err := count(); err != nil {
		name, framed.Page = "trouble", httperror.Of(v.ctx, s.Log, err)
	}
	send(name, "content", "bottom")
	return nil
}
