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
	return p.Keys.NewPass(granted.name, p.Commits.Now().Add(granted.life))
}

func (v *visit) grant(granted pass) { v.setCookie(granted.name, v.seal(granted), granted.life) }

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, MaxAge: int(life.Seconds()),
		Path: v.Origin.EscapedPath() + "/", HttpOnly: true, Secure: v.Origin.Scheme == "https",
		// A SameSite=Strict cookie would not be sent after a click in webmail.
		SameSite: http.SameSiteLaxMode,
	})
}

// deadline returns when the request's pass expires, or the zero time if it has none.
func (v *visit) deadline(wanted pass) time.Time {
	cookie, err := v.r.Cookie(wanted.name)
	if err != nil {
		return time.Time{}
	}
	return v.Keys.PassDeadline(wanted.name, cookie.Value)
}

func (v *visit) holds(wanted pass) bool { return v.Commits.Now().Before(v.deadline(wanted)) }
