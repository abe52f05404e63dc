package pages

import (
	"net/http"
	"time"

	"github.com/google/uuid"
)

// pass is a kind of cookie that holds only a sealed deadline. It needs no table,
// so a scanner's thousand GETs write nothing.
type pass struct {
	name string
	life time.Duration
}

// Each attempt has cookies of its own, so two tabs each act on what they show.

// sessionPass lets its holder confirm an attempt.
func sessionPass(id uuid.UUID) pass { return pass{"assent_confirm_" + id.String(), 10 * time.Minute} }

// endedPass lets its holder see an attempt that has ended, and ask for a new link.
func endedPass(id uuid.UUID) pass { return pass{"assent_ended_" + id.String(), time.Hour} }

var inboxPass = pass{"assent_inbox", 30 * 24 * time.Hour}

func (p *Pages) seal(granted pass) string {
	return p.Keys.NewPass(granted.name, p.Service.Now().Add(granted.life))
}

func (p *Pages) grant(w http.ResponseWriter, granted pass) {
	http.SetCookie(w, &http.Cookie{
		Name: granted.name, Value: p.seal(granted), MaxAge: int(granted.life.Seconds()),
		Path: p.Origin.EscapedPath() + "/", HttpOnly: true, Secure: p.Origin.Scheme == "https",
		// Strict would be withheld after a click in webmail.
		SameSite: http.SameSiteLaxMode,
	})
}

// deadline is long past unless the request holds the pass.
func (p *Pages) deadline(r *http.Request, wanted pass) time.Time {
	cookie, err := r.Cookie(wanted.name)
	if err != nil {
		return time.Time{}
	}
	return p.Keys.PassDeadline(wanted.name, cookie.Value)
}

func (p *Pages) holds(r *http.Request, wanted pass) bool {
	return p.Service.Now().Before(p.deadline(r, wanted))
}
