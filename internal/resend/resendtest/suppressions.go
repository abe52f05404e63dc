package resendtest

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

const suppressionIDPrefix = "f0000000-0000-4000-8000-"

// suppression is an entry of the suppression list. Its address is in lower case.
type suppression struct {
	id, email, origin string
	createdAt         time.Time
}

// Suppress puts an address on the suppression list by hand: mail to it is accepted and never sent.
func (f *Fake) Suppress(address string) { f.SuppressFor(address, "manual") }

// SuppressFor lists an address with an origin (bounce, complaint or manual), and reports nothing about any mail.
func (f *Fake) SuppressFor(address, origin string) { f.locked(func() { f.suppress(address, origin) }) }

// Unsuppress takes an address off the suppression list.
func (f *Fake) Unsuppress(address string) {
	f.locked(func() { f.unsuppress(strings.ToLower(address)) })
}

// IsSuppressed reports whether an address is on the suppression list.
func (f *Fake) IsSuppressed(address string) (listed bool) {
	f.locked(func() { listed = f.suppressionOf(strings.ToLower(address)) != nil })
	return listed
}

// suppressionOf takes an ID or an address, and gives nil for no entry.
func (f *Fake) suppressionOf(ref string) *suppression {
	if i := slices.IndexFunc(f.suppressions, func(s *suppression) bool { return s.id == ref || s.email == ref }); i >= 0 {
		return f.suppressions[i]
	}
	return nil
}

// suppress leaves an entry that is there as it is.
func (f *Fake) suppress(address, origin string) *suppression {
	entry := f.suppressionOf(strings.ToLower(address))
	if entry == nil {
		f.lastID++
		entry = &suppression{numberedID(suppressionIDPrefix, f.lastID), strings.ToLower(address), origin, f.now()}
		f.suppressions = append(f.suppressions, entry)
		f.emit("suppression.added", entry.email, entry.describe)
	}
	return entry
}

func (f *Fake) unsuppress(ref string) *suppression {
	entry := f.suppressionOf(ref)
	if entry != nil {
		f.suppressions = slices.DeleteFunc(f.suppressions, func(other *suppression) bool { return other == entry })
		f.emit("suppression.removed", entry.email, entry.describe)
	}
	return entry
}

func (s *suppression) describe() object {
	return object{"id": s.id, "email": s.email, "origin": s.origin, "source_id": nil, "created_at": restTime(s.createdAt)}
}

func (f *Fake) ifSuppressionsAreOffered(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if f.options.Unknowns.NoSuppressionList {
			return refusal(http.StatusForbidden, "validation_error", "Suppressions are not enabled for this team.")
		}
		return handle(c)
	}
}

func (f *Fake) listSuppressions(c *call) reply {
	var items []object
	for _, entry := range f.suppressions {
		items = append(items, entry.describe())
	}
	return listingOf(items).page(c, shortPage)
}

func (f *Fake) postSuppression(c *call) reply {
	var body struct{ Email string }
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	if bareAddress(body.Email) == "" {
		return malformedAddress("email").reply()
	}
	return jsonReply(http.StatusCreated, object{"object": "suppression", "id": f.suppress(body.Email, "manual").id})
}

var noSuppression = notFound("Suppression not found")

func (f *Fake) getSuppression(c *call) reply {
	entry := f.suppressionOf(c.PathValue("suppression"))
	if entry == nil {
		return noSuppression
	}
	read := entry.describe()
	read["object"] = "suppression"
	return jsonReply(http.StatusOK, read)
}

func (f *Fake) deleteSuppression(c *call) reply {
	entry := f.unsuppress(c.PathValue("suppression"))
	if entry == nil {
		return noSuppression
	}
	return jsonReply(http.StatusOK, object{"object": "suppression", "id": entry.id, "deleted": true})
}
