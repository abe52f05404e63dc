package pages

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/pages/view"
)

// pageHeaders are what each kind of page adds to the headers of every answer.
type pageHeaders struct {
	// plain pages can run no script at all, so none can press their button.
	plain, scripted, inbox http.Header
	// preview is for a sample of a page, whose forms go nowhere.
	preview http.Header
	// mail is for the HTML part of one, in the inbox.
	mail http.Header
}

func (h *pageHeaders) of(page view.Page) http.Header {
	switch page.(type) {
	case view.Signup, view.CheckInbox, view.Challenge, view.Line:
		return h.scripted
	case view.Inbox, view.Previews:
		return h.inbox
	default:
		return h.plain
	}
}

func (p *Pages) newHeaders(snapshot *lists.Snapshot) pageHeaders {
	base := "default-src 'none'; base-uri 'none'; img-src " + selfAnd(snapshot.Publisher.LogoURL)
	styled, scripts := base+"; style-src 'self'; frame-ancestors 'none'", "; script-src 'self'; connect-src 'self'"
	page := styled
	// Browsers hold every redirect after a form to form-action, and drop it silently. The operator's
	// own pages may redirect on to anywhere, such as a hosted login, so no list of origins would do.
	if !leadsToOtherSites(snapshot) {
		page += "; form-action " + selfAnd(p.origin)
	}
	h := pageHeaders{
		plain:    htmlHeaders(page, "DENY"),
		scripted: htmlHeaders(page+scripts, "DENY"),
		preview:  htmlHeaders(styled+"; form-action 'none'"+scripts, "DENY"),
		inbox:    htmlHeaders(page+"; frame-src 'self'", "DENY"),
		mail:     htmlHeaders(base+"; style-src 'unsafe-inline'; frame-ancestors 'self'; form-action 'none'", "SAMEORIGIN"),
	}
	// Not on readers' pages: with it, a browser refuses a link that is opened from the sandboxed frame of a webmail.
	h.inbox.Set("Cross-Origin-Opener-Policy", "same-origin-allow-popups")
	return h
}

// leadsToOtherSites reports whether a form can end at a return_url, pending_url or confirmed_url.
func leadsToOtherSites(snapshot *lists.Snapshot) bool {
	return len(snapshot.Publisher.AllowedOrigins) > 0 || slices.ContainsFunc(snapshot.All, func(list *lists.List) bool {
		return list.PendingURL != "" || list.ConfirmedURL != ""
	})
}

func htmlHeaders(contentPolicy, framing string) http.Header {
	return http.Header{
		"Content-Type":                 {"text/html; charset=utf-8"},
		"Content-Security-Policy":      {contentPolicy},
		"X-Frame-Options":              {framing},
		"Cross-Origin-Resource-Policy": {"same-origin"},
		"Permissions-Policy":           {"camera=(), microphone=(), geolocation=(), payment=(), usb=()"},
	}
}

// selfAnd is a content policy's sources: the page's own origin, and those of the URLs.
func selfAnd(urls ...string) string {
	sources := []string{"'self'"}
	for _, target := range urls {
		if u, err := url.Parse(target); err == nil && u.Host != "" && !slices.Contains(sources, u.Scheme+"://"+u.Host) {
			sources = append(sources, u.Scheme+"://"+u.Host)
		}
	}
	return strings.Join(sources, " ")
}
