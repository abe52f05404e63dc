package console

import (
	"fmt"
	"html"

	"github.com/assent-mail/assent/internal/lists"
)

type listsPage struct {
	Lists []shownList
	// Signup is the ready-made page, and Sites are those that may embed the form.
	Signup string
	Sites  []string
}

type shownList struct {
	*lists.List
	Readers         int
	Lifetime        string
	Embed, HTMLForm string
}

func (c *Console) showLists(v *visit) error {
	now := c.Commits.Now()
	rows, err := c.Statistics.Since(v.ctx, now)
	if err != nil {
		return err
	}
	readers, origin := sumUp(rows, "", now, 1).readers, c.Origin.String()
	page := listsPage{Signup: origin + "/", Sites: c.Lists.Current().Publisher.AllowedOrigins}
	for _, list := range c.Lists.Current().Active {
		page.Lists = append(page.Lists, shownList{
			List: list, Readers: readers[list.Key], Lifetime: span(list.LinkLifetime),
			HTMLForm: htmlForm(origin, list, list.Wording.Locale),
			Embed: fmt.Sprintf(`<script src="%s/embed.js" data-list="%s" async></script>`,
				html.EscapeString(origin), html.EscapeString(list.Key)),
		})
	}
	return c.show(v, "lists", page)
}

// htmlForm names its wording's version and language, so that the
// ledger stays true if the settings change and the copy does not.
func htmlForm(origin string, list *lists.List, language string) string {
	return fmt.Sprintf(`<form method="post" action="%s/api/newsletter/subscribe">
  <input type="hidden" name="list" value="%s">
  <input type="hidden" name="form_version" value="%s">
  <input type="hidden" name="locale" value="%s">
  <label>Email address <input name="email" inputmode="email" autocomplete="email" required></label>
  <label><input type="checkbox" name="consent" value="1" required> %s</label>
  <div hidden><input name="website" tabindex="-1" autocomplete="off"></div>
  <button>Subscribe</button>
</form>`, html.EscapeString(origin), html.EscapeString(list.Key), html.EscapeString(list.FormVersion), language, html.EscapeString(list.ConsentText))
}
