package pages

import (
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/pages/view"
)

const mailsShown = 50

// InboxLink signs a browser in to the local inbox, which shows live links.
func (p *Pages) InboxLink() string { return p.origin + "/inbox?pass=" + p.seal(inboxPass) }

func signedIn(next handler) handler {
	return func(v *visit) error {
		switch {
		case v.Commits.Now().Before(v.Keys.PassDeadline(inboxPass.name, v.query.Get("pass"))):
			v.grant(inboxPass)
			return v.redirect(v.origin + "/inbox")
		case v.holds(inboxPass):
			return next(v)
		default:
			return refuse(http.StatusUnauthorized, "unauthorized", "error.inbox_locked")
		}
	}
}

func (v *visit) showInbox() error {
	messages, err := v.Inbox.Newest(v.r.Context(), mailsShown)
	if err != nil {
		return err
	}
	var page view.Inbox
	for _, message := range messages {
		shown := showMessage(message)
		page.Mails = append(page.Mails, shown)
		if page.Open == nil || shown.ID == v.query.Get("mail") {
			page.Open = &shown
		}
	}
	return v.show(http.StatusOK, page)
}

func showMessage(m *mail.Message) view.Mail {
	from := strings.TrimSpace(m.From.Name + " <" + m.From.Address + ">")
	return view.Mail{ID: m.ID, From: from, To: m.To, Subject: m.Subject, Text: m.Text, Link: m.Link, Code: m.Code, Date: m.Date}
}

// showMail is the HTML part, for the inbox's frame.
func (v *visit) showMail() error {
	message, err := v.Inbox.Message(v.r.Context(), httpreq.ParseID(v.r.PathValue("id")))
	if err != nil {
		return err
	}
	return v.sendHTMLPart(message)
}

// sendHTMLPart makes the mail's link open in a new tab, as in webmail.
func (v *visit) sendHTMLPart(message *mail.Message) error {
	maps.Copy(v.w.Header(), v.headers.mail)
	_, _ = io.WriteString(v.w, strings.Replace(message.HTML, "<head>", `<head><base target="_blank">`, 1))
	return nil
}
