package config

import (
	"net/mail"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/language"
)

var hexColor = regexp.MustCompile(`^#[0-9a-f]{6}$`)

func readBrand(top *table, c *Config) {
	top.url("logo_url", &c.Brand.LogoURL)
	if top.text("color", &c.Brand.Color) {
		c.Brand.Color = strings.ToLower(c.Brand.Color)
		if !hexColor.MatchString(c.Brand.Color) {
			top.refuse("color", `must be six hex digits after a #, such as "#1f5f4a"`)
		}
	}
	top.mailbox("reply_to", &c.Brand.ReplyTo)
	top.language("locale", &c.Locale)
	if top.path("templates", &c.Templates) {
		if _, err := os.ReadDir(c.Templates); err != nil {
			top.refuse("templates", "cannot read the folder %s (%v)", c.Templates, withoutPath(err))
		}
	}
}

func (t *table) mailbox(key string, target *mail.Address) {
	var text string
	if !t.text(key, &text) {
		return
	}
	var err error
	*target, err = parseMailbox(text)
	if err != nil {
		t.refuse(key, "%v", err)
	}
}

func (t *table) language(key string, target *string) {
	if t.text(key, target) {
		*target = t.checkLanguage(key, *target)
	}
}

// checkLanguage returns the tag in its usual spelling.
func (t *table) checkLanguage(key, tag string) string {
	parsed, err := language.Parse(tag)
	if err != nil {
		t.refuse(key, `%q must be a language tag, such as "de" or "pt-BR"`, tag)
	}
	return parsed.String()
}
