package view_test

import (
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

func TestInboxShowsTheOpenMail(t *testing.T) {
	open := mails()[1]
	doc := render(t, site(), view.Inbox{Mails: mails(), Open: &open})
	only(t, doc.where("href", base+"/inbox"))
	only(t, doc.where("href", base+"/inbox?mail=2"))
	wantAttrs(t, only(t, doc.where("aria-current", "page")), map[string]string{"href": base + "/inbox?mail=1"})

	mail := only(t, doc.all("article"))
	wantText(t, mail, open.From, open.To, open.Subject, "14 Sep 2026, 09:30:00 UTC")
	wantText(t, only(t, mail.all("code")), open.Code)
	wantText(t, only(t, mail.all("details")), "Your code: 042917")
	only(t, mail.where("href", open.Link))
	wantAttrs(t, only(t, mail.all("iframe")), map[string]string{
		"sandbox": "allow-popups allow-popups-to-escape-sandbox",
		"src":     base + "/inbox/1/html",
		"title":   "HTML part of the mail",
	})
}

func TestMailIDStaysOnePathSegment(t *testing.T) {
	doc := render(t, site(), view.Inbox{Open: &view.Mail{ID: "a/b?c"}})
	wantAttrs(t, only(t, doc.all("iframe")), map[string]string{"src": base + "/inbox/a%2Fb%3Fc/html"})
}
