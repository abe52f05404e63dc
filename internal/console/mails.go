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
	"verification-link-and-code": "Verification by link and code",
}

var languageNames = map[string]string{"de": "German", "en": "English", "es": "Spanish", "fr": "French"}

// previews opens the mail that was asked for, or the first if there is no such mail.
func (c *Console) previews(v *visit) (*mailsPage, error) {
	current := c.Lists.Current()
	list, _ := lists.Parse(
		lists.Settings{Name: "A newsletter", ConsentText: "Send me the newsletter by email."}, c.Config.File.Locale)
	if len(current.All) > 0 {
		list = cmp.Or(current.Get(v.query("list")), current.All[0])
	}
	page := &mailsPage{
		List: list.Key, Language: c.Languages.Choose(v.query("language"), "", list.Wording.Locale),
	}
	for _, tag := range c.Languages.Tags() {
		page.Languages = append(page.Languages, option{tag, cmp.Or(languageNames[tag], tag)})
	}
	words := list.In(page.Language)
	previews, err := c.Composer.Previews(page.Language, mail.List{Name: words.Name, ConsentText: words.ConsentText})
	if err != nil {
		return nil, err
	}
	for _, preview := range previews {
		page.Kinds = append(page.Kinds, option{
			preview.Name, cmp.Or(previewNames[preview.Name], strings.Replace(preview.Name, "welcome-", "Welcome: ", 1)),
		})
	}
	page.Open = previews[max(slices.IndexFunc(previews, func(p mail.Preview) bool { return p.Name == v.query("mail") }), 0)]
	page.Open.Message.From, page.Open.Message.ReplyTo = cmp.Or(list.From, page.Open.Message.From),
		cmp.Or(list.ReplyTo, page.Open.Message.ReplyTo)
	return page, nil
}

func (c *Console) showMails(v *visit) error {
	page, err := c.previews(v)
	if err != nil {
		return err
	}
	return c.show(v, "mails", page)
}

// showMailHTML is for a frame. Mail has its styles inline, so it gets a policy of its own, and a sandbox.
func (c *Console) showMailHTML(v *visit) error {
	page, err := c.previews(v)
	if err != nil {
		return err
	}
	policy := "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"
	if logo, err := url.Parse(c.Lists.Current().Publisher.LogoURL); err == nil && logo.Host != "" {
		policy += "; img-src " + logo.Scheme + "://" + logo.Host
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", policy)
	_, _ = io.WriteString(v.w, page.Open.Message.HTML) // it fails only if the client has gone
	return nil
}
