package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/lists"
)

// publisherPages edit the publisher's name and look, and the sites that may hold its forms.
type publisherPages struct{ *shell }

func (p *publisherPages) routes() []route {
	return []route{
		get("/publisher", access.Manage, p.showPublisher),
		post("/publisher", access.Manage, p.savePublisher),
	}
}

// form takes what was typed, but shows the file's value for whatever the file sets.
func (p *publisherPages) form(typed lists.Publisher, revision int) *settingsForm {
	file := p.Config.File.Publisher
	shown := file.Over(typed)
	controls := []*control{
		{
			Kind: lineControl, Name: "name", Label: "Name", Locked: file.Name != "",
			Hint: "Readers see it at the top of each page and mail.",
		},
		{
			Kind: lineControl, Name: "logo_url", Label: "Link to your logo", Locked: file.LogoURL != "",
			Placeholder: "https://", Hint: "A PNG or JPEG on your own site. It takes the place of the name.",
		},
		{
			Kind: lineControl, Name: "color", Label: "Colour", Locked: file.Color != "",
			Placeholder: "#1f5f4a", Hint: "For buttons and links.",
		},
		{
			Kind: textControl, Name: "allowed_origins", Label: "Your sites", Locked: file.AllowedOrigins != nil,
			Placeholder: "https://www.example.org",
			Hint:        "One on each line. They may embed the signup form, and a verification may lead back to them.",
		},
	}
	return newSettingsForm(url.Values{
		"name": {shown.Name}, "logo_url": {shown.LogoURL}, "color": {shown.Color},
		"allowed_origins": {strings.Join(shown.AllowedOrigins, "\n")},
	}, revision, &group{Controls: controls})
}

func (p *publisherPages) savedForm(v *visit) (*settingsForm, error) {
	err := p.Lists.Refresh(v.ctx)
	current := p.Lists.Current()
	return p.form(current.Publisher, current.PublisherRevision), err
}

func (p *publisherPages) showPublisher(v *visit) error {
	form, err := p.savedForm(v)
	if err != nil {
		return err
	}
	return p.show(v, "publisher", form)
}

func typedSites(text string) []string {
	sites := strings.Fields(text)
	for i, site := range sites {
		sites[i] = config.WithScheme(site)
	}
	return sites
}

func (p *publisherPages) savePublisher(v *visit) error {
	typed := lists.Publisher{
		Name: v.field("name"), LogoURL: v.field("logo_url"), Color: v.field("color"),
		AllowedOrigins: typedSites(v.field("allowed_origins")),
	}
	v.describe("Save the publisher’s name, look and sites", uuid.Nil)
	err := p.ListEditor.SavePublisher(v.ctx, typed, new(v.revision()))
	form := p.form(typed, v.revision())
	switch problems, isRefused := errors.AsType[lists.Problems](err); {
	case err == nil:
		return p.redirect(v, "/publisher", success("Saved. Pages and mails show it from now on."))
	case isRefused:
		form.showProblems(problems)
		return p.showWith(v, http.StatusUnprocessableEntity, "publisher", form)
	case !errors.Is(err, lists.ErrChangedMeanwhile):
		return err
	}
	theirs, err := p.savedForm(v)
	if err != nil {
		return err
	}
	form.showConflict(theirs)
	return p.showWith(v, http.StatusConflict, "publisher", form)
}
