package pages

import (
	"io"
	"net/http"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/store"
)

const previewsPath = "/inbox/previews"

func (v *visit) pageStates() []view.State {
	return view.States(v.Languages.Language(v.language()), v.offered())
}

func (v *visit) mailPreviews() ([]mail.Preview, error) {
	list := view.SampleList()
	if offered := v.offered(); len(offered) > 0 {
		list = offered[0]
	}
	return v.Composer.Previews(v.language(), mail.List{Name: list.Name, ConsentText: list.ConsentText})
}

func (v *visit) listPreviews() error {
	previews, err := v.mailPreviews()
	if err != nil {
		return err
	}
	var pages, mails []string
	for _, state := range v.pageStates() {
		pages = append(pages, state.Name)
	}
	for _, preview := range previews {
		mails = append(mails, preview.Name)
	}
	return v.show(http.StatusOK, view.Previews{Languages: v.Languages.Tags(), Groups: []view.PreviewGroup{
		{Heading: "Mails", Path: previewsPath + "/html", Names: mails},
		{Heading: "Mails, as text", Path: previewsPath + "/text", Names: mails},
		{Heading: "Pages", Path: previewsPath + "/page", Names: pages},
	}})
}

func (v *visit) previewPage() error {
	for _, state := range v.pageStates() {
		if state.Name == v.r.PathValue("name") {
			return v.showWith(v.headers.preview, http.StatusOK, state.Page)
		}
	}
	return store.ErrNotFound
}

// previewMail takes what sends one part of it.
func previewMail(send func(*visit, *mail.Message) error) handler {
	return func(v *visit) error {
		previews, err := v.mailPreviews()
		if err != nil {
			return err
		}
		for _, preview := range previews {
			if preview.Name == v.r.PathValue("name") {
				return send(v, preview.Message)
			}
		}
		return store.ErrNotFound
	}
}

func (v *visit) sendTextPart(message *mail.Message) error {
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	// A browser gives plain text a style of its own.
	v.w.Header()["Content-Security-Policy"] = v.headers.mail["Content-Security-Policy"]
	_, _ = io.WriteString(v.w, "Subject: "+message.Subject+"\n\n"+message.Text)
	return nil
}
