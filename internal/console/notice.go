package console

import (
	"encoding/base64"
	"net/http"
	"slices"
	"time"
)

const noticeCookie = "assent_console_notice"

// tone is how a statement is coloured.
type tone string

const (
	good    tone = "good"
	neutral tone = "neutral"
	wary    tone = "wary"
	bad     tone = "bad"
)

func worstFirst(a, b tone) int {
	order := []tone{bad, wary, good, neutral}
	return slices.Index(order, a) - slices.Index(order, b)
}

// notice reports a form's result on the next page. It travels in a sealed cookie, so no link can put text on a page.
type notice struct {
	Tone tone
	Text string
}

func success(text string) notice { return notice{good, text} }
func warning(text string) notice { return notice{wary, text} }

// redirection is how a form ended.
type redirection struct {
	Path   string
	Notice notice
}

// redirect leads to a path below the console's.
func (s *shell) redirect(v *visit, path string, message notice) error {
	v.redirected = &redirection{path, message}
	if message.Text != "" {
		sealed, err := s.Keys.SealJSON(noticeCookie, message)
		if err != nil {
			return err
		}
		s.setCookie(v, noticeCookie, base64.RawURLEncoding.EncodeToString(sealed), time.Minute)
	}
	v.w.Header().Set("Location", s.base+path)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (s *shell) takeNotice(v *visit) (message notice) {
	cookie, err := v.r.Cookie(noticeCookie)
	if err != nil {
		return notice{}
	}
	s.setCookie(v, noticeCookie, "", 0)
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil || s.Keys.OpenJSON(noticeCookie, sealed, &message) != nil {
		return notice{}
	}
	return message
}
