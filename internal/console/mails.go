package console

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail"
)

type mailsPage struct {
	List, Language string
	Languages      []option
	Kinds          []option
	Open           mail.Preview
}

var previewNames = map[string]string{
	"signup": "Signup", mail.BuiltInWelcome: "Welcome", "verification": "Verification",
	"verification-with-signup": "Verification with signup", "verification-code": "Verification by code",
	"verification-change-email":  "Verification of a new address",
	"verification-link-and-code": "Verification by link and code", "change-of-address": "Change of address",
	"offer": "Download", "personal-data": "Link to a reader’s data",
	"reminder": "Reminder", "signup-to-agree-again": "Signup to agree again",
	"invitation": "Invitation", "invitation-to-agree-again": "Invitation to agree again",
}

var languageNames = map[string]string{"de": "German", "en": "English", "es": "Spanish", "fr": "French"}

func languageName(tag string) string { return cmp.Or(languageNames[tag], tag) }

// mailsOf returns a sample of each mail, as a list would send it in a language.
func (s *shell) mailsOf(list *lists.List, language string) ([]mail.Preview, error) {
	words := list.In(language)
	previews, err := s.Composer.Previews(language, mail.List{
		Name: words.Name, ConsentText: words.ConsentText,
		WelcomeText: list.WelcomeTextIn(language), LinkLifetime: list.LinkLifetime,
	})
	for _, preview := range previews {
		sample := preview.Message
		sample.From, sample.ReplyTo = cmp.Or(list.From, sample.From), cmp.Or(list.ReplyTo, sample.ReplyTo)
	}
	return previews, err
}

// logoSource is what a content policy's img-src needs for the logo, with a space before it. It may be empty.
func (s *shell) logoSource() string {
	logo, err := url.Parse(s.Lists.Current().Publisher.LogoURL)
	if err != nil || logo.Host == "" {
		return ""
	}
	return " " + logo.Scheme + "://" + logo.Host
}

// previews opens the mail that was asked for, or the first if there is no such mail.
func (p *listPages) previews(v *visit) (*mailsPage, error) {
	current := p.Lists.Current()
	list, _ := lists.Parse(
		lists.Settings{Name: "A newsletter", ConsentText: "Send me the newsletter by email."}, p.Config.File.Locale)
	if len(current.All) > 0 {
		list = cmp.Or(current.Get(v.query("list")), current.All[0])
	}
	page := &mailsPage{
		List: list.Key, Language: p.Languages.Choose(v.query("language"), "", list.Wording.Locale),
	}
	for _, tag := range p.Languages.Tags() {
		page.Languages = append(page.Languages, option{tag, languageName(tag)})
	}
	previews, err := p.mailsOf(list, page.Language)
	if err != nil {
		return nil, err
	}
	for _, preview := range previews {
		page.Kinds = append(page.Kinds, option{
			preview.Name, cmp.Or(previewNames[preview.Name], strings.Replace(preview.Name, "welcome-", "Welcome: ", 1)),
		})
	}
	page.Open = previews[max(slices.IndexFunc(previews, func(m mail.Preview) bool { return m.Name == v.query("mail") }), 0)]
	return page, nil
}

func (p *listPages) showMails(v *visit) error {
	page, err := p.previews(v)
	if err != nil {
		return err
	}
	return p.show(v, "mails", page)
}

// showMailHTML is for a frame. Mail has its styles inline, so it gets a policy of its own, and a sandbox.
func (p *listPages) showMailHTML(v *visit) error {
	page, err := p.previews(v)
	if err != nil {
		return err
	}
	policy := "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; img-src" + p.logoSource()
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", policy)
	_, _ = io.WriteString(v.w, page.Open.Message.HTML) // it fails only if the client has gone
	return nil
}
