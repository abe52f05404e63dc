package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// target is one server's signup and confirmation protocol.
type target struct {
	marker      string // what tells the confirmation link from other links in a mail
	signup      func(email string) error
	confirm     func(link *url.URL) error
	unsubscribe func(email string) error // Assent's newsletter only
}

func newTarget(opts options) (target, error) {
	c := newClient(opts)
	authorization := "Authorization: Bearer " + opts.key
	switch opts.target {
	case "assent":
		return assent(c, opts.assentList(), authorization), nil
	case "assent-verify":
		if opts.key == "" {
			return target{}, errors.New("assent-verify needs -key")
		}
		return assentVerify(c, authorization), nil
	case "listmonk":
		if opts.list == "" {
			return target{}, errors.New("listmonk needs -list")
		}
		return listmonk(c, opts.list), nil
	case "pocketbase":
		return pocketbase(c, opts.collection), nil
	}
	return target{}, errors.New("-target must be assent, assent-verify, listmonk or pocketbase")
}

func assent(c *client, list, authorization string) target {
	return target{
		marker: "/api/newsletter/confirm?token=",
		signup: func(email string) error {
			return c.postJSON("/api/newsletter/subscribe", object{"email": email, "consent": true, "list": list}, http.StatusAccepted)
		},
		confirm: func(link *url.URL) error { return pressConfirm(c, link) },
		unsubscribe: func(email string) error {
			return c.postJSON("/v1/unsubscribes", object{"email": email, "list": list}, http.StatusOK, authorization)
		},
	}
}

// pressConfirm makes a browser's three requests: the link, the page and its form.
func pressConfirm(c *client, link *url.URL) error {
	r, err := c.do("GET", link.RequestURI(), "", http.StatusSeeOther)
	if err != nil {
		return err
	}
	jar := cookieJar{}
	jar.keep(r)
	location := r.Header.Get("Location")
	page, err := link.Parse(location)
	if err != nil || location == "" || len(jar) == 0 {
		return errors.New("the link's reply lacks a cookie or a valid Location")
	}
	if r, err = c.do("GET", page.RequestURI(), "", http.StatusOK, jar.header()); err != nil {
		return err
	}
	jar.keep(r)
	if r, err = c.submit(page, r.body, http.StatusSeeOther, jar.header()); err != nil {
		return err
	}
	if end, err := r.Location(); err != nil || !strings.HasSuffix(end.Path, "/newsletter/confirmed") {
		return fmt.Errorf("confirming led to %q", r.Header.Get("Location"))
	}
	return nil
}

// assentVerify acts as the application: it posts the token and opens no page.
func assentVerify(c *client, authorization string) target {
	const api = "/v1/email-verifications"
	return target{
		marker: "/api/verify/confirm?token=",
		signup: func(email string) error {
			user, _, _ := strings.Cut(email, "@")
			return c.postJSON(api, object{"user_id": user, "email": email}, http.StatusCreated,
				authorization, "Idempotency-Key: bench-signup-"+user)
		},
		confirm: func(link *url.URL) error {
			return c.postJSON(api+"/consume", object{"token": link.Query().Get("token")}, http.StatusOK, authorization)
		},
	}
}

// listmonk answers 200 even when it confirms nothing: check cycles against its database.
func listmonk(c *client, list string) target {
	return target{
		marker: "/subscription/optin/",
		signup: func(email string) error {
			return c.postJSON("/api/public/subscription", object{"email": email, "list_uuids": []string{list}}, http.StatusOK)
		},
		confirm: func(link *url.URL) error {
			r, err := c.do("GET", link.RequestURI(), "", http.StatusOK)
			if err == nil {
				_, err = c.submit(link, r.body, http.StatusOK)
			}
			return err
		},
	}
}

// pocketbase mails only users that exist: make them first, and match -run and -max.
func pocketbase(c *client, collection string) target {
	api := "/api/collections/" + url.PathEscape(collection)
	return target{
		marker: "/auth/confirm-verification/",
		signup: func(email string) error {
			return c.postJSON(api+"/request-verification", object{"email": email}, http.StatusNoContent)
		},
		// The token is in the link's fragment, and the page's script posts it.
		confirm: func(link *url.URL) error {
			if _, err := c.do("GET", link.RequestURI(), "", http.StatusOK); err != nil {
				return err
			}
			return c.postJSON(api+"/confirm-verification", object{"token": path.Base(link.Fragment)}, http.StatusNoContent)
		},
	}
}
