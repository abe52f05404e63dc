package openapi

import (
	"path"
	"time"
)

var crossSite = with{"Sec-Fetch-Site": "cross-site"}

func signup(email string) object { return object{"email": email, "consent": true} }

func (d *driver) publicSide() {
	const dee, eve = "dee@example.org", "eve@example.org"
	d.call("describe-form", 200, nil, with{"list": "weekly", "locale": "de"})
	d.call("describe-form", "not_found", nil, with{"list": "daily"})
	d.call("get-challenge", 204, nil, nil)
	d.call("public-subscribe", "invalid_field", signup("no address"), nil)
	d.call("public-subscribe", "invalid_body", "[", nil)
	d.call("public-subscribe", 202, signup(dee), nil)
	d.call("public-resend", 202, object{"email": dee}, nil)
	token, _ := d.mail(dee)
	d.Clock.Advance(time.Hour)
	form, cookie := d.follow("open-signup-link", token)
	d.call("renew-link", "cross_site", form, crossSite)
	d.call("renew-link", 303, form, nil)
	cookie["Accept"] = "text/html"
	d.call("renew-link", 202, form, cookie)

	token, _ = d.mail(dee)
	form, cookie = d.follow("open-signup-link", token)
	d.call("confirm-signup", "cross_site", form, crossSite)
	d.call("confirm-signup", 303, form, cookie)

	d.call("public-subscribe", 202, signup(eve), nil)
	_, code := d.mail(eve)
	d.enterCode("confirm-signup-code", eve, code)
	_, _, code = d.verify("hal", nil)
	d.enterCode("confirm-verification-code", "hal@example.org", code)

	_, token, code = d.verify("ida", object{"mode": "link_and_code"})
	form, cookie = d.follow("open-verification-link", token)
	d.call("confirm-verification", "cross_site", form, crossSite)
	d.call("confirm-verification", "code_required", form, cookie)
	form["code"] = code
	d.call("confirm-verification", 303, form, cookie)

	link := with{"signed": path.Base(d.field(d.call("lookup-subscriber", 200, object{"email": eve}, nil), "unsubscribe_url"))}
	d.call("show-preferences", 200, nil, link)
	d.call("one-click-unsubscribe", "invalid_body", object{}, link)
	d.call("one-click-unsubscribe", 200, object{"List-Unsubscribe": "One-Click"}, link)
}

func (d *driver) enterCode(id, email, code string) {
	d.t.Helper()
	d.call(id, "wrong_code", object{"email": email, "code": "wrong"}, nil)
	d.call(id, 200, object{"email": email, "code": code}, with{"Origin": site})
	d.call(id, 303, object{"email": email, "code": code}, nil)
}

// line needs a server that mails one signup at once, and asks for no proof of work.
func (d *driver) line() {
	join := func(email string) object {
		return object{"ticket": d.call("public-subscribe", 202, signup(email), nil).JSON(d.t)["ticket"]}
	}
	join("ana@example.org")
	d.call("ask-for-turn", 200, join("ben@example.org"), nil)
	d.call("ask-for-turn", 202, join("cy@example.org"), nil)
	d.call("ask-for-turn", "expired", object{"ticket": "old"}, nil)
}

// limits needs a server that allows one request a minute, and always asks for a proof of work.
func (d *driver) limits() {
	d.call("get-challenge", 200, nil, nil)
	d.call("public-subscribe", "challenge_required", signup("ana@example.org"), nil)
	d.try("public-subscribe", signup("no address"), nil) // a challenge may not have counted
	for _, id := range []string{"get-challenge", "public-subscribe", "public-resend", "confirm-signup-code", "confirm-verification-code", "renew-link"} {
		body, given := d.spec.operations[id].example(nil)
		d.call(id, "rate_limited", body, given)
	}
}
