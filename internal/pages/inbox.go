package pages

import (
	"io"
	"net/http"
	"strings"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/web"
)

const mailsShown = 50

// InboxLink signs a browser in to the local inbox, which shows live links.
func (p *Pages) InboxLink() string { return p.origin + "/inbox?pass=" + p.seal(inboxPass) }

func (p *Pages) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.Service.Now().Before(p.Keys.PassDeadline(inboxPass.name, r.URL.Query().Get("pass"))):
			p.grant(w, inboxPass)
			redirect(w, p.origin+"/inbox")
		case p.holds(r, inboxPass):
			next(w, r)
		default:
			p.Fail(w, r, web.NewProblem(http.StatusUnauthorized, "unauthorized", "Open the inbox link that Assent printed in the terminal when it started."))
		}
	}
}

func (p *Pages) showInbox(w http.ResponseWriter, r *http.Request) {
	messages, err := p.Inbox.Newest(r.Context(), mailsShown)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	var page view.Inbox
	wanted := r.URL.Query().Get("mail")
	for _, message := range messages {
		shown := showMessage(message)
		if page.Mails = append(page.Mails, shown); page.Open == nil || shown.ID == wanted {
			page.Open = &shown
		}
	}
	p.show(w, r, http.StatusOK, page)
}

func showMessage(m *mail.Message) view.Mail {
	from := strings.TrimSpace(m.From.Name + " <" + m.From.Address + ">")
	return view.Mail{ID: m.ID, From: from, To: m.To, Subject: m.Subject, Text: m.Text, Link: m.Link, Code: m.Code, Date: m.Date}
}

// showMail is the HTML part, for the inbox's frame. Its link opens in a new tab, as in webmail.
func (p *Pages) showMail(w http.ResponseWriter, r *http.Request) {
	message, err := p.Inbox.Message(r.Context(), web.ParseID(r.PathValue("id")))
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'")
	_, _ = io.WriteString(w, strings.Replace(message.HTML, "<head>", `<head><base target="_blank">`, 1))
}
