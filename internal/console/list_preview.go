package console

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail"
)

type listPreviewPage struct {
	Problems  []*control
	List      *lists.List
	Languages []languagePreview
}

// languagePreview is what a reader in one language sees. Welcome is nil if the list sends none.
type languagePreview struct {
	LanguageName string
	attempt.Wording
	Signup, Welcome *mail.Message
}

// preview shows a form's wording before it is saved. It opens in a tab of its own, so the form stays as it is.
func (p *listEditor) preview(v *visit) error {
	edit, old, err := p.posted(v)
	if err != nil {
		return err
	}
	list, err := p.check(edit)
	if problems, isRefused := errors.AsType[lists.Problems](err); isRefused {
		form := p.listForm(edit.Settings, 0, old == nil)
		form.showProblems(problems)
		return p.showWith(v, http.StatusUnprocessableEntity, "list_preview", listPreviewPage{Problems: form.Problems})
	} else if err != nil {
		return err
	}
	page, wordings := listPreviewPage{List: list}, list.Wordings()
	for _, wording := range slices.Concat(wordings[len(wordings)-1:], wordings[:len(wordings)-1]) {
		shown, err := p.previewIn(list, wording)
		if err != nil {
			return err
		}
		page.Languages = append(page.Languages, shown)
	}
	return p.showWithMails(v, "list_preview", page)
}

func (p *listEditor) previewIn(list *lists.List, wording attempt.Wording) (languagePreview, error) {
	shown := languagePreview{LanguageName: languageName(wording.Locale), Wording: wording}
	previews, err := p.mailsOf(list, wording.Locale)
	welcome := mail.WelcomePreviewName(cmp.Or(list.WelcomeTemplate, mail.BuiltInWelcome))
	for _, preview := range previews {
		switch {
		case preview.Name == "signup":
			shown.Signup = preview.Message
		case preview.Name == welcome && list.Welcomes():
			shown.Welcome = preview.Message
		}
	}
	return shown, err
}

// showWithMails is for a page that holds mails in sandboxed frames of its own making.
// Such frames inherit the page's content policy, which must therefore allow a mail's inline styles and its logo.
func (p *listEditor) showWithMails(v *visit, name string, page any) error {
	var html bytes.Buffer
	if err := p.templates[name]().Execute(&html, p.frame(v, page)); err != nil {
		return err
	}
	widen := strings.NewReplacer("style-src 'self'", "style-src 'self' 'unsafe-inline'",
		"img-src 'self'", "img-src 'self'"+p.logoSource())
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", widen.Replace(contentPolicy))
	v.w.Write(html.Bytes())
	return nil
}
