package resendtest

import (
	"cmp"
	"slices"
)

// Domain is one that the team has added.
type Domain struct {
	Name string
	// Status defaults to verified.
	Status        string
	ClickTracking bool
	// ReceiveOnly turns the sending capability off.
	ReceiveOnly bool
}

// AddDomain adds a domain to those of Options.Domains.
func (f *Fake) AddDomain(domain Domain) {
	domain.Status = cmp.Or(domain.Status, "verified")
	f.locked(func() { f.addedDomains = append(f.addedDomains, domain) })
}

func (f *Fake) domains() (all []Domain) {
	for _, name := range f.options.Domains {
		all = append(all, Domain{Name: name, Status: "verified"})
	}
	return append(all, f.addedDomains...)
}

func (f *Fake) maySendFrom(name string) bool {
	domains := f.domains()
	return len(domains) == 0 || name == testDomain || slices.ContainsFunc(domains, func(d Domain) bool {
		return d.Name == name && d.Status == "verified" && !d.ReceiveOnly
	})
}

func (f *Fake) listDomains(c *call) reply {
	var items []object
	for i, domain := range f.domains() {
		items = append(items, object{
			"id": numberedID(domainIDPrefix, i), "name": domain.Name, "status": domain.Status, "created_at": founded,
			"region": "us-east-1", "open_tracking": false, "click_tracking": domain.ClickTracking,
			"capabilities": object{"sending": enabled(!domain.ReceiveOnly), "receiving": enabled(domain.ReceiveOnly)},
		})
	}
	return listingOf(items).page(c, everything)
}

func enabled(on bool) string {
	if on {
		return "enabled"
	}
	return "disabled"
}
