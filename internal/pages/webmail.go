package pages

import (
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

// webmails are the sites where readers at the largest providers find their mail.
var webmails = []signupform.Webmail{
	{Name: "Gmail", URL: "https://mail.google.com/", Domains: []string{"gmail.com", "googlemail.com"}},
	{Name: "Outlook", URL: "https://outlook.live.com/mail/", Domains: []string{
		"outlook.com", "outlook.de", "outlook.fr", "outlook.es", "msn.com",
		"hotmail.com", "hotmail.co.uk", "hotmail.ca", "hotmail.de", "hotmail.fr", "hotmail.es", "hotmail.it",
		"live.com", "live.co.uk", "live.ca", "live.de", "live.fr", "live.it", "live.nl",
	}},
	{Name: "Yahoo Mail", URL: "https://mail.yahoo.com/", Domains: []string{
		"yahoo.com", "ymail.com", "yahoo.co.uk", "yahoo.ca", "yahoo.com.au", "yahoo.de", "yahoo.fr", "yahoo.es",
		"yahoo.it", "yahoo.com.br", "yahoo.co.in",
	}},
	{Name: "iCloud Mail", URL: "https://www.icloud.com/mail", Domains: []string{"icloud.com", "me.com", "mac.com"}},
	{Name: "AOL Mail", URL: "https://mail.aol.com/", Domains: []string{"aol.com"}},
	{Name: "Proton Mail", URL: "https://mail.proton.me/", Domains: []string{"proton.me", "protonmail.com"}},
	{Name: "Zoho Mail", URL: "https://mail.zoho.com/", Domains: []string{"zoho.com"}},
	{Name: "GMX", URL: "https://www.gmx.net/", Domains: []string{"gmx.de", "gmx.net", "gmx.at", "gmx.ch"}},
	{Name: "WEB.DE", URL: "https://web.de/", Domains: []string{"web.de"}},
	{Name: "Telekom Mail", URL: "https://email.t-online.de/", Domains: []string{"t-online.de"}},
	{Name: "Mail Orange", URL: "https://mail.orange.fr/", Domains: []string{"orange.fr", "wanadoo.fr"}},
}

// webmailOf returns nil for an address at any other domain.
func webmailOf(email string) *view.Webmail {
	parsed, err := address.Parse(email)
	if err != nil {
		return nil
	}
	for _, site := range webmails {
		if slices.Contains(site.Domains, parsed.Domain()) {
			return &view.Webmail{Name: site.Name, URL: site.URL}
		}
	}
	return nil
}
