package pages

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/pages/view"
)

// entry is what a reader entered in a form, kept for the page that the form's redirect leads to.
// It travels in a sealed cookie, since an address must never be in a URL. The URL has the entry's
// random ID, so that each tab finds its own. Every page must also work with an empty entry.
type entry struct {
	ID        string            `json:"-"`
	Email     string            `json:"email,omitempty"`
	FirstName string            `json:"first_name,omitempty"`
	Source    string            `json:"source,omitempty"`
	Offer     string            `json:"offer,omitempty"`
	Fields    map[string]string `json:"fields,omitempty"`
	// Ticked are the IDs of the wordings whose box was ticked.
	Ticked []string `json:"ticked,omitempty"`
	// ResendAt is when the cooldown of the reader's own request ends, whether or not that led to a mail.
	ResendAt time.Time `json:"resend_at,omitzero"`
	Expires  time.Time `json:"expires"`
}

const (
	entryField, entryCookie, entryLife = "entry", "assent_entry_", time.Hour
	// A proxy refuses headers of more than a few kilobytes, so entries are small and few.
	maxEntryBytes, maxEntries = 1000, 4
)

// formPage builds a page from what its URL says and what the reader entered.
type formPage func(*visit, url.Values, entry) view.Page

// isNavigation distinguishes a browser's navigation from a script's request. Browsers send Sec-Fetch-Mode only to
// secure origins, and Upgrade-Insecure-Requests with every navigation.
func (v *visit) isNavigation() bool {
	if mode := v.r.Header.Get("Sec-Fetch-Mode"); mode != "" {
		return mode == "navigate"
	}
	return v.r.Header.Get("Upgrade-Insecure-Requests") == "1"
}

// redirectWith answers a browser's POST with a page of its own URL, so that Back and reload repeat nothing.
func (v *visit) redirectWith(path string, query url.Values, entered entry) error {
	return v.redirect(v.entryURL(path, query, entered))
}

// redirectToForm is redirectWith for a form that comes back with a mistake, and must not come back empty.
// A browser that sent no cookie may be blocking them, so it is asked to post its fields on to the page.
func (v *visit) redirectToForm(path string, query url.Values, entered entry) error {
	// A POST from another site never brings our cookies, so there their absence says nothing.
	if len(v.r.Cookies()) > 0 || v.r.Header.Get("Sec-Fetch-Site") == "cross-site" {
		return v.redirectWith(path, query, entered)
	}
	v.w.Header().Set("Location", v.entryURL(path, query, entered))
	v.w.WriteHeader(http.StatusTemporaryRedirect)
	return nil
}

func (v *visit) entryURL(path string, query url.Values, entered entry) string {
	if id := v.keepEntry(entered); id != "" {
		query.Set(entryField, id)
	}
	query.Set("locale", v.language())
	return v.origin + path + "?" + query.Encode()
}

// showingPosted takes the fields that redirectToForm sent on. It changes nothing, so a reload costs no try of a code.
func showingPosted(page formPage) handler {
	return func(v *visit) error {
		if err := v.read(); err != nil {
			return err
		}
		if v.readEntry(v.query.Get(entryField)).ID != "" {
			return v.redirect(v.origin + v.r.URL.Path + "?" + v.query.Encode())
		}
		return v.show(http.StatusUnprocessableEntity, page(v, v.query, v.postedEntry(v.query.Get("field"))))
	}
}

// showing serves the page that redirectWith leads to.
func showing(page formPage) handler {
	return func(v *visit) error {
		v.dropOldEntries()
		return v.show(http.StatusOK, page(v, v.query, v.readEntry(v.query.Get(entryField))))
	}
}

// keepEntry returns the entry's ID, or nothing if it is too large to keep.
func (v *visit) keepEntry(entered entry) string {
	plain := v.encodeEntry(entered)
	if len(plain) > maxEntryBytes {
		entered.FirstName, entered.Source, entered.Fields, entered.Ticked = "", "", nil, nil
		plain = v.encodeEntry(entered)
	}
	if len(plain) > maxEntryBytes {
		return ""
	}
	if entered.ID == "" {
		entered.ID = rand.Text()[:10]
	}
	name := entryCookie + entered.ID
	v.setCookie(name, base64.RawURLEncoding.EncodeToString(v.Keys.Seal(name, plain)), entryLife)
	return entered.ID
}

func (v *visit) encodeEntry(entered entry) []byte {
	entered.Expires = v.Commits.Now().Add(entryLife)
	plain, _ := json.Marshal(entered) // Its types cannot fail.
	return plain
}

func (v *visit) fitsInCookie(entered entry) bool { return len(v.encodeEntry(entered)) <= maxEntryBytes }

// readEntry returns an empty entry where the cookie is blocked, too old or in another browser.
func (v *visit) readEntry(id string) entry {
	cookie, err := v.r.Cookie(entryCookie + id)
	if err != nil {
		return entry{}
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // Open refuses what is damaged
	plain, err := v.Keys.Open(cookie.Name, sealed)
	entered := entry{ID: id}
	if err != nil || json.Unmarshal(plain, &entered) != nil || !v.Commits.Now().Before(entered.Expires) {
		return entry{}
	}
	return entered
}

// continuedEntry is the entry of the page that sent this form, if that was about the same address.
func (v *visit) continuedEntry() entry {
	email := strings.TrimSpace(v.body.Email)
	if earlier := v.readEntry(v.body.form.Get(entryField)); earlier.Email == email {
		return earlier
	}
	return entry{Email: email}
}

// dropOldEntries relies on browsers sending the oldest cookies first (RFC 6265, section 5.4).
func (v *visit) dropOldEntries() {
	others := slices.DeleteFunc(v.r.Cookies(), func(cookie *http.Cookie) bool {
		return !strings.HasPrefix(cookie.Name, entryCookie) || cookie.Name == entryCookie+v.query.Get(entryField)
	})
	for _, cookie := range others[:max(0, len(others)-maxEntries+1)] {
		v.setCookie(cookie.Name, "", -time.Second)
	}
}
