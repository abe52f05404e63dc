package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
)

// linkKey is the access that the link printed at startup grants. It cannot create API keys, which would outlive it.
var linkKey = &access.Key{
	Name: "the start-up link",
	Grants: strings.Join([]string{
		string(access.Read), string(access.Subscribe), string(access.Manage), string(access.Erase),
	}, " "),
}

// shareInboxLink lets the link that this process printed open the console too. A link from an earlier start does not:
// links end up in logs, and changing the API key or switching to real mail both take a restart. The route's pattern
// has a host, so it takes precedence over the inbox's own.
func (s *shell) shareInboxLink(mux *http.ServeMux) error {
	if !s.capturing() {
		return nil
	}
	link, err := url.Parse(s.InboxLink)
	if err != nil {
		return errors.New("the inbox's link is not a URL")
	}
	pass := []byte(link.Query().Get("pass"))
	inbox, _ := mux.Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/inbox"}})
	mux.HandleFunc("GET "+link.Hostname()+"/inbox", func(w http.ResponseWriter, r *http.Request) {
		if v := (&visit{w: w, r: r, ctx: r.Context()}); subtle.ConstantTimeCompare([]byte(v.query("pass")), pass) == 1 {
			w = onRedirect{w, func() {
				if err := s.admit(v, linkKey, admin.SignIn{KeyID: s.APIKeys.SettingsKey().ID, ByLink: true}); err != nil {
					s.Log.ErrorContext(v.ctx, "the inbox's link did not open the console", "error", err)
				}
			}}
		}
		inbox.ServeHTTP(w, r)
	})
	return nil
}

// onRedirect detects that the inbox accepted its link, which the inbox shows by redirecting.
type onRedirect struct {
	http.ResponseWriter
	do func()
}

func (w onRedirect) WriteHeader(status int) {
	if status == http.StatusSeeOther {
		w.do()
	}
	w.ResponseWriter.WriteHeader(status)
}
