package console

import (
	"fmt"
	"html"
	"strings"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/lists"
)

// listPages show the lists, their forms and their mails.
type listPages struct{ *shell }

func (p *listPages) routes() []route {
	return []route{
		get("/lists", access.Read, p.showLists),
		get("/mails", access.Read, p.showMails),
		get("/mails/html", access.Read, p.showMailHTML),
	}
}

type listsPage struct {
	Active, Archived []shownList
	// Signup is the ready-made page, and Sites are those that may embed the form.
	Signup string
	Sites  []string
	// A list can name a provider that this server has no settings for.
	HasResend, HasListmonk bool
}

type shownList struct {
	*lists.List
	Readers         int
	Lifetime        string
	Embed, HTMLForm string
}

func (p *listPages) showLists(v *visit) error {
	if err := p.Lists.Refresh(v.ctx); err != nil {
		return err
	}
	now := p.Commits.Now()
	rows, err := p.Statistics.Since(v.ctx, now)
	if err != nil {
		return err
	}
	readers, origin, current := sumUp(rows, "", now, 1).readers, p.Origin.String(), p.Lists.Current()
	page := listsPage{Signup: origin + "/", Sites: current.Publisher.AllowedOrigins}
	page.HasResend, page.HasListmonk = p.Config.SyncsToResend(current), p.Config.SyncsToListmonk(current)
	for _, list := range current.All {
		shown := shownList{List: list, Readers: readers[list.Key]}
		if list.Archived {
			page.Archived = append(page.Archived, shown)
			continue
		}
		shown.Lifetime, shown.HTMLForm = span(list.LinkLifetime), htmlForm(origin, list)
		shown.Embed = EmbedCode(origin, list.Key)
		page.Active = append(page.Active, shown)
	}
	return p.show(v, "lists", page)
}

// EmbedCode is the line that puts a list's form on a website.
func EmbedCode(origin, listKey string) string {
	return fmt.Sprintf(`<script src="%s/embed.js" data-list="%s" async></script>`,
		html.EscapeString(origin), html.EscapeString(listKey))
}

// htmlForm names its wording's version and language, so that the
// ledger stays true if the list changes and the copy does not.
func htmlForm(origin string, list *lists.List) string {
	var form strings.Builder
	line := func(format string, texts ...any) {
		for i, text := range texts {
			texts[i] = html.EscapeString(fmt.Sprint(text))
		}
		fmt.Fprintf(&form, format+"\n", texts...)
	}
	line(`<form method="post" action="%s/api/newsletter/subscribe" accept-charset="utf-8">`, origin)
	line(`  <input type="hidden" name="list" value="%s">`, list.Key)
	line(`  <input type="hidden" name="form_version" value="%s">`, list.FormVersion)
	line(`  <input type="hidden" name="locale" value="%s">`, list.Wording.Locale)
	line(`  <label>Email address <input name="email" inputmode="email" autocomplete="email" required></label>`)
	if list.AskFirstName {
		line(`  <label>First name <input name="first_name" autocomplete="given-name"></label>`)
	}
	for _, field := range list.Fields {
		if !field.IsAsked() {
			continue
		}
		required := ""
		if field.Required {
			required = " required"
		}
		line(`  <label>%s <input name="fields.%s"%s></label>`, field.Label, field.Key, required)
	}
	line(`  <label><input type="checkbox" name="consent" value="1" required> %s</label>`, list.ConsentText)
	line(`  <div hidden><input name="website" tabindex="-1" autocomplete="off"></div>`)
	line(`  <button>Subscribe</button>`)
	return form.String() + "</form>"
}
