package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/envfile"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/mail/smtp"
)

// Answers are init's flags. One that is empty is asked for, unless it is set already or has a default.
type Answers struct {
	Host         string `placeholder:"NAME" help:"The host name that readers reach, such as news.example.org, or a whole URL."`
	TLS          string `name:"tls" placeholder:"auto|proxy" help:"With auto, the default, Assent gets a certificate from Let's Encrypt, and you accept its terms."`
	Name         string `placeholder:"TEXT" help:"The publisher's name, which is on every page and mail."`
	ResendKey    string `placeholder:"KEY" help:"An API key of Resend's, with full access."`
	SMTPURL      string `name:"smtp-url" placeholder:"URL" help:"An SMTP server that carries the mail, as in smtp://user:password@host."`
	From         string `placeholder:"ADDRESS" help:"The sender of the mails, with or without a name."`
	List         string `placeholder:"NAME" help:"The name of the first list."`
	ListKey      string `placeholder:"KEY" help:"The list's key in forms and in the API. By default it is made from the name."`
	ConsentText  string `placeholder:"TEXT" help:"What a reader agrees to. By default: Send me NAME by email. I can unsubscribe at any time."`
	Site         string `placeholder:"URL" help:"The website that will show the signup form."`
	ListmonkURL  string `name:"listmonk-url" placeholder:"URL" help:"The root URL of the listmonk that sends your newsletter."`
	ListmonkKey  string `placeholder:"USER:TOKEN" help:"The name and token of an API user at listmonk."`
	ListmonkList string `placeholder:"ID" help:"The list's ID at listmonk. By default it is the list of the same name, which is made if need be."`
	Overwrite    bool   `help:"Let these flags replace what is set already."`
}

// The variables that init sets.
const (
	varOrigin        = "ASSENT_ORIGIN"
	varTLS           = "ASSENT_TLS"
	varFrom          = "ASSENT_FROM"
	varSMTPURL       = "ASSENT_SMTP_URL"
	varResendKey     = "ASSENT_RESEND_API_KEY"
	varWebhookSecret = "ASSENT_RESEND_WEBHOOK_SECRET"
)

// ask settles every question, and writes nothing.
func (r *run) ask(ctx context.Context) error {
	given, get := r.Answers, r.settings.get
	r.prompts = cmp.Or(given.Host, get(varOrigin)) == "" || cmp.Or(given.Name, r.currentName()) == "" ||
		given.List == "" && !r.hasLists() ||
		r.needsSender() && (cmp.Or(given.From, get(varFrom)) == "" || !r.hasSender())
	r.askHost(ctx)
	r.publisher.Name = r.settle(ctx, question{
		flag: "name", given: given.Name, current: r.currentName(), Prompt: Prompt{Text: "Your name as a publisher"},
		parse: func(text string) (string, error) {
			publisher, problems := lists.ParsePublisher(lists.Publisher{Name: text})
			if inFile := r.file.Publisher.Name; inFile != "" && inFile != publisher.Name {
				return "", r.setInFile()
			}
			return publisher.Name, about(problems, "name")
		},
	})
	r.askSender(ctx)
	r.askList(ctx)
	r.askListmonk(ctx)
	r.askSite(ctx)
	return r.err
}

// settleVariable settles a question whose answer is a variable.
func (r *run) settleVariable(ctx context.Context, name string, q question) {
	q.current = r.settings.get(name)
	r.setVariable(name, r.settle(ctx, q))
}

func (r *run) setVariable(name, value string) {
	if r.err == nil {
		r.err = r.settings.set(name, value)
	}
}

func (r *run) askHost(ctx context.Context) {
	isNew := r.settings.get(varOrigin) == ""
	r.settleVariable(ctx, varOrigin, question{
		flag: "host", given: r.Answers.Host, parse: parseSite,
		Prompt: Prompt{Text: "Host name of this server, such as news.example.org"},
	})
	origin, err := url.Parse(r.settings.get(varOrigin))
	if err != nil {
		return // Loading the settings reports it.
	}
	tls := question{flag: "tls", given: r.Answers.TLS, optional: true, parse: func(text string) (string, error) {
		if text != "auto" && text != "proxy" {
			return "", errors.New("must be auto or proxy")
		}
		return text, nil
	}}
	switch {
	case !isNew || r.settings.get(varTLS) != "":
		tls.current = cmp.Or(r.settings.get(varTLS), "proxy")
	case config.IsLoopback(origin.Hostname()):
		if origin.Scheme == "http" && origin.Port() != "" && r.settings.get("ASSENT_LISTEN") == "" {
			r.setVariable("ASSENT_LISTEN", "127.0.0.1:"+origin.Port())
		}
	case origin.Scheme == "https" && origin.Path == "":
		tls.Prompt = Prompt{
			Text: "HTTPS: auto (from Let's Encrypt, whose terms you accept) or proxy (your own)", Default: "auto",
		}
	default:
		tls.Default = "proxy"
	}
	mode := r.settle(ctx, tls)
	r.behindProxy = mode == "proxy"
	r.setVariable(varTLS, strings.TrimPrefix(mode, "proxy"))
}

func (r *run) hasSender() bool {
	return cmp.Or(r.Answers.ResendKey, r.Answers.SMTPURL, r.settings.get(varResendKey), r.settings.get(varSMTPURL)) != ""
}

// needsSender is false for a trial, whose mail is caught in the local inbox.
func (r *run) needsSender() bool {
	site, _ := parseSite(cmp.Or(r.Answers.Host, r.settings.get(varOrigin)))
	origin, _ := url.Parse(site) // It is either valid or empty.
	return r.hasSender() || r.settings.get("ASSENT_MAIL") == "" && !config.IsLoopback(origin.Hostname())
}

func (r *run) askSender(ctx context.Context) {
	key := question{
		flag: "resend-key", given: r.Answers.ResendKey, optional: true, Prompt: Prompt{Secret: true},
		parse: func(text string) (string, error) { return text, r.checkResendKey(ctx, text) },
	}
	if r.needsSender() && !r.hasSender() {
		key.Text = "Resend API key (not shown; leave it empty to use SMTP)"
	}
	hadKey := r.settings.get(varResendKey) != ""
	r.settleVariable(ctx, varResendKey, key)
	inUse := r.settings.get(varResendKey)
	r.keyIsGiven = inUse != "" && (!hadKey || inUse == strings.TrimSpace(r.Answers.ResendKey))

	relay := question{
		flag: "smtp-url", given: r.Answers.SMTPURL, optional: true, Prompt: Prompt{Secret: true}, parse: parseSMTPURL,
	}
	if r.needsSender() && !r.hasSender() {
		relay.flag, relay.optional = "resend-key or --smtp-url", false
		relay.Text = "SMTP server, as smtp://user:password@host (not shown)"
	}
	r.settleVariable(ctx, varSMTPURL, relay)

	from := question{flag: "from", given: r.Answers.From, optional: !r.needsSender(), parse: r.parseFrom}
	if !from.optional {
		from.Text = "Address that you send from, such as news@example.org"
	}
	r.settleVariable(ctx, varFrom, from)
}

func parseSMTPURL(text string) (string, error) {
	if _, err := smtp.New(text, smtp.Options{}); err != nil {
		return "", fmt.Errorf("cannot be used: %w", err)
	}
	return text, nil
}

// parseFrom gives an address that has no name the publisher's, unless it is the address in use.
func (r *run) parseFrom(text string) (string, error) {
	given, err := input.ParseMailbox(text)
	if err != nil {
		return "", err
	}
	current, _ := input.ParseMailbox(r.settings.get(varFrom))
	if given.Address == current.Address && (given.Name == "" || given.Name == current.Name) {
		return r.settings.get(varFrom), nil
	}
	if given.Name == "" {
		// The file's syntax has no way to write a straight apostrophe between double quotes.
		name := strings.NewReplacer(`'`, "’", `"`, `\"`, `\`, `\\`).Replace(r.publisher.Name)
		text = `"` + name + `" <` + strings.Trim(text, "<>") + ">"
	}
	_, err = envfile.Set("", varFrom, text)
	if err != nil && given.Name == "" { // The apostrophe is in the address, so that goes alone.
		return given.Address, nil
	}
	return text, err
}

func (r *run) askList(ctx context.Context) {
	given := r.Answers
	if given.List == "" && r.hasLists() {
		if r.err == nil && cmp.Or(given.ListKey, given.ConsentText) != "" {
			r.err = errors.New("--list-key and --consent-text need --list")
		}
		if len(r.stored.Active) > 0 {
			r.list = r.stored.Active[0].Settings
		}
		return
	}
	old := r.listNamed(given.ListKey, given.List)
	r.list = lists.Settings{PolicyVersion: time.Now().UTC().Format(time.DateOnly)}
	if old != nil {
		r.list = old.Settings
	}
	r.list.Name = r.settle(ctx, question{
		flag: "list", given: given.List, current: r.list.Name, Prompt: Prompt{Text: "Name of your list"},
		parse: listSetting("name", func(s *lists.Settings) *string { return &s.Name }),
	})
	r.list.Key = r.settle(ctx, question{
		flag: "list-key", given: given.ListKey, current: r.list.Key,
		Prompt: Prompt{Default: lists.KeyFrom(r.list.Name)},
		parse:  listSetting("key", func(s *lists.Settings) *string { return &s.Key }),
	})
	r.list.ConsentText = r.settle(ctx, question{
		flag: "consent-text", given: given.ConsentText, current: r.list.ConsentText,
		Prompt: Prompt{Text: "What a reader agrees to", Default: "Send me " + r.list.Name + " by email. I can unsubscribe at any time."},
		parse:  listSetting("consent_text", func(s *lists.Settings) *string { return &s.ConsentText }),
	})
	r.listIsNamed = true
	changesFile := old != nil && old.InFile && (old.Name != r.list.Name || old.ConsentText != r.list.ConsentText)
	if r.err == nil && changesFile {
		r.err = fmt.Errorf("--list %w", r.setInFile())
	}
}

// listNamed finds the list that the flags mean, so that a second run does not make it again.
func (r *run) listNamed(key, name string) *lists.List {
	wanted := cmp.Or(key, lists.KeyFrom(name))
	i := slices.IndexFunc(r.stored.All, func(list *lists.List) bool {
		return !list.IsDemo() && (list.Key == wanted || key == "" && list.Name == strings.TrimSpace(name))
	})
	if i < 0 {
		return nil
	}
	return r.stored.All[i]
}

// listSetting checks one setting of a list by the rules that the console has.
func listSetting(field string, of func(*lists.Settings) *string) func(string) (string, error) {
	return func(text string) (string, error) {
		var settings lists.Settings
		*of(&settings) = text
		list, problems := lists.Parse(settings, "")
		return *of(&list.Settings), about(problems, field)
	}
}

// askSite adds a site to those that may show the form, and takes none away.
func (r *run) askSite(ctx context.Context) {
	q := question{flag: "site", given: r.Answers.Site, optional: true, parse: func(text string) (string, error) {
		site, err := parseSite(text)
		if err != nil {
			return "", err
		}
		page, _ := url.Parse(site) // It has just been parsed.
		site = page.Scheme + "://" + page.Host
		if inFile := r.file.Publisher.AllowedOrigins; inFile != nil && !slices.Contains(inFile, site) {
			return "", r.setInFile()
		}
		return site, nil
	}}
	if r.publisher.AllowedOrigins == nil {
		q.Text = "Website that will show the form, as in your browser's address bar (or empty)"
	}
	if site := r.settle(ctx, q); site != "" {
		r.publisher.AllowedOrigins = append(slices.Clone(r.publisher.AllowedOrigins), site)
	}
}

func parseSite(text string) (string, error) {
	site, err := input.ParseBaseURL(config.WithScheme(text))
	if err != nil {
		return "", errors.New("must be a host name or a plain URL, such as example.org or https://example.org")
	}
	return site.String(), nil
}

func (r *run) setInFile() error {
	return fmt.Errorf("is set differently in %s; change it there", r.settings.toml.path)
}

func about(problems lists.Problems, field string) error {
	if message := problems.About(field); message != "" {
		return errors.New(message)
	}
	return nil
}
