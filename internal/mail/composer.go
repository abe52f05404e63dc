package mail

import (
	"cmp"
	"errors"
	netmail "net/mail"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/templates"
)

// PlaceholderFrom is the sender of captured mail where none is set. It goes by the site's name.
const PlaceholderFrom = "no-reply@assent.invalid"

// maxStencils bounds the cache, since visitors choose the combination of lists.
const maxStencils = 256

// maxDeadlines is room for a few languages and lifetimes over a few minutes.
const maxDeadlines = 128

// Options are the settings of one site's mails.
type Options struct {
	// Site is the site's name in the mails. Empty means the sender's name or domain.
	Site          string
	From, ReplyTo netmail.Address
	LogoURL       string
	// Color is #rrggbb in lower case, or empty.
	Color     string
	Languages *locale.Catalog
	// Folder is the templates folder, or empty.
	Folder string
	// Welcomes are the templates that must be there, beside those that Folder has. Repeats and empty names are ignored.
	Welcomes []string
}

// Composer writes the mails of one site. It is safe for concurrent use.
type Composer struct {
	brand         atomic.Pointer[commonWording]
	from, replyTo netmail.Address
	languages     *locale.Catalog
	// welcomes are the names that Welcome takes, the built-in one first.
	welcomes []string
	designs  map[designKey]*design

	stencils  *lru.Cache[stencilKey, *stencil]
	deadlines *lru.Cache[deadlineKey, string]
}

// stencilKey is all that a mail depends on, apart from its blanks.
type stencilKey struct {
	brand    *commonWording
	design   *design
	lists    string
	mode     Mode
	lifetime time.Duration
	verifies bool
	moves    bool
	hasName  bool

	reminds, reconfirms bool
	changesEmail        bool
}

// New reads the templates, and tests the operator's on every kind of mail in every
// language. An error names the file and, where it can, the line.
func New(options Options) (*Composer, error) {
	c := &Composer{
		from: options.From, replyTo: options.ReplyTo, languages: options.Languages,
		welcomes: []string{BuiltInWelcome},
	}
	for _, name := range slices.Concat(options.Welcomes, welcomesIn(options.Folder)) {
		if name != "" && !slices.Contains(c.welcomes, name) {
			c.welcomes = append(c.welcomes, name)
		}
	}

	var stencilsErr, deadlinesErr, designsErr error
	paletteErr := c.SetBrand(options.Site, options.LogoURL, options.Color)
	c.stencils, stencilsErr = lru.New[stencilKey, *stencil](maxStencils)
	c.deadlines, deadlinesErr = lru.New[deadlineKey, string](maxDeadlines)
	c.designs, designsErr = loadDesigns(options.Folder, c.welcomes, c.languages)
	if err := errors.Join(paletteErr, stencilsErr, deadlinesErr, designsErr); err != nil {
		return nil, err
	}
	if options.Folder == "" {
		return c, nil // the tests check what is built in
	}
	if err := c.checkDesigns(); err != nil {
		return nil, err
	}
	return c, nil
}

// SetBrand changes the options Site, LogoURL and Color for the mails that follow.
func (c *Composer) SetBrand(site, logoURL, color string) error {
	palette, err := templates.NewPalette(color)
	if err != nil {
		return err
	}
	domain := c.from.Address[strings.LastIndexByte(c.from.Address, '@')+1:]
	c.brand.Store(&commonWording{
		Site: cmp.Or(oneLine(site), oneLine(c.from.Name), domain), LogoURL: logoURL, Palette: palette, UnsubscribeURL: "",
	})
	return nil
}

// Welcomes are the templates that Welcome takes, the built-in one first.
func (c *Composer) Welcomes() []string { return slices.Clone(c.welcomes) }

// write fills in the key's stencil, which it makes on first use. Without a stencil it runs the templates.
func (c *Composer) write(key stencilKey, values blanks, render func(slots) (rendered, error)) (rendered, error) {
	made, known := c.stencils.Get(key)
	if !known {
		made = newStencil(render, values)
		c.stencils.Add(key, made)
	}
	if made == nil {
		return render(values.asValues())
	}
	return made.fill(values), nil
}

func (c *Composer) newMessage(parts rendered, from, replyTo netmail.Address) *Message {
	from = cmp.Or(from, c.from)
	if from == (netmail.Address{Address: PlaceholderFrom}) {
		from.Name = c.brand.Load().Site
	}
	return &Message{
		From: from, ReplyTo: cmp.Or(replyTo, c.replyTo),
		Subject: parts.subject, Text: parts.text, HTML: parts.html,
	}
}

// isWebURL guards a value that goes into a blank, which html/template never sees.
func isWebURL(link string) bool {
	isWeb := strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")
	return isWeb && !strings.ContainsFunc(link, isSpaceOrControl)
}
