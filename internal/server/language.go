package server

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
)

// loadLanguages refuses a setting that names a language which no reader could ever be given.
func loadLanguages(cfg *config.Config) (*locale.Catalog, error) {
	languages, err := locale.Load(cfg.Templates)
	if err != nil {
		return nil, err
	}
	named := []string{cfg.File.Locale}
	for _, list := range cfg.File.Lists {
		named = append(slices.AppendSeq(named, maps.Keys(list.Translations)), list.Locale)
	}
	for _, tag := range named {
		if tag != "" && !languages.Has(tag) {
			return nil, fmt.Errorf("the settings name the language %q, and there are only %v; use one of those, or add languages/%[1]s.toml to the templates folder", tag, languages.Tags())
		}
	}
	return languages, nil
}

func newComposer(cfg *config.Config, languages *locale.Catalog) (*mail.Composer, error) {
	publisher := cfg.File.Publisher
	options := mail.Options{
		Site: cmp.Or(publisher.Name, lists.DefaultName), LogoURL: publisher.LogoURL, Color: publisher.Color,
		From: cfg.From, ReplyTo: cfg.ReplyTo, Languages: languages, Folder: cfg.Templates,
	}
	for _, list := range cfg.File.Lists {
		options.Welcomes = append(options.Welcomes, list.WelcomeTemplate)
	}
	return mail.New(options)
}

// PrepareListEditor tells a command's editor which languages and welcomes a list may name.
// OpenTools does not, as that takes parsing the mails' templates, and few commands save a list.
func PrepareListEditor(editor *lists.Editor, cfg *config.Config) error {
	languages, err := loadLanguages(cfg)
	if err != nil {
		return err
	}
	composer, err := newComposer(cfg, languages)
	if err != nil {
		return err
	}
	editor.Languages, editor.WelcomeTemplates = languages.Tags(), composer.Welcomes()
	return nil
}

// CheckTemplates finds what in the templates folder would stop a start.
func CheckTemplates(cfg *config.Config) error {
	languages, err := loadLanguages(cfg)
	if err == nil {
		_, err = newComposer(cfg, languages)
	}
	if err == nil {
		_, err = newRenderer(cfg, languages, "")
	}
	return err
}
