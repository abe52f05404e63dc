package smoke

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/client"
)

const subscribeRoute, confirmRoute = "/api/newsletter/subscribe", "/api/newsletter/confirm"

// newsletter is a reader with a browser.
type newsletter struct {
	*Test
	fields url.Values
	mail   *client.Mail
	page   *page
}

func (n *newsletter) steps() []step {
	return []step{
		{"form", n.readForm}, {"signup", n.signUp}, {"mail", n.readMail},
		{"link", n.openLink}, {"button", n.pressButton},
	}
}

func (n *newsletter) email() string { return n.run.Email("reader") }

func (n *newsletter) readForm(ctx context.Context) (string, error) {
	if n.options.List != "" {
		n.fields = url.Values{"list": {n.options.List}, "consent": {"on"}}
		return "a site's own form, for the list " + n.options.List, nil
	}
	// Not asking for HTML gets the page all the same, and a refusal that can be told from a proxy's.
	home, err := n.browser.do(ctx, http.MethodGet, n.browser.base.String()+"/", "", http.Header{})
	if err != nil {
		return "", err
	}
	isFromAssent := home.response.Header.Get("Content-Type") == "application/problem+json"
	if home.response.StatusCode == http.StatusNotFound && isFromAssent {
		return "this deployment has no lists", errSkipped
	}
	if _, err = home.expect(http.StatusOK, false); err == nil {
		_, n.fields, err = home.form(subscribeRoute)
	}
	if err != nil {
		return "", fmt.Errorf("%w; if the hosted form is not in use, name a list with --list", err)
	}
	return "", nil
}

func (n *newsletter) signUp(ctx context.Context) (string, error) {
	n.fields.Set("email", n.email())
	n.fields.Set("source", "smoke")
	answer, err := n.browser.post(ctx, n.browser.base.String()+subscribeRoute, n.fields)
	if err != nil {
		return "", err
	}
	note, err := answer.expect(http.StatusAccepted, true)
	if why := answer.alert(); err != nil && why != "" {
		err = fmt.Errorf("%w: %q", err, why)
	}
	return note, err
}

func (n *newsletter) readMail(ctx context.Context) (note string, err error) {
	if n.mail, err = n.waitForMail(ctx, n.email()); err != nil {
		return "", err
	}
	origin, _, isLink := strings.Cut(n.mail.Link, confirmRoute+"?")
	n.browser.origin, err = url.Parse(origin)
	if err != nil || !isLink || n.mail.Token() == "" {
		return "", errors.New("the mail has no confirmation link")
	}
	if origin != n.browser.base.String() {
		note = "its link leads to " + origin + ", which was not tried: --url stands in for it"
	}
	return note, nil
}

func (n *newsletter) openLink(ctx context.Context) (_ string, err error) {
	if n.page, err = n.browser.open(ctx, n.mail.Link); err != nil {
		return "", err
	}
	if _, err := n.page.expect(http.StatusOK, false); err != nil {
		return "", err
	}
	switch {
	case strings.Contains(n.page.url.RawQuery, n.mail.Token()):
		return "", errors.New("the token stays in the page's URL")
	case len(n.browser.http.Jar.Cookies(n.page.url)) == 0:
		return "", errors.New("no cookie came for the confirm page: a proxy or cache may drop Set-Cookie")
	}
	return "", n.expectStatus(ctx, client.SubscriptionPending)
}

func (n *newsletter) pressButton(ctx context.Context) (string, error) {
	action, fields, err := n.page.form(confirmRoute)
	if err != nil {
		return "", err
	}
	answer, err := n.browser.post(ctx, action.String(), fields)
	if err != nil {
		return "", err
	}
	note, err := answer.expect(http.StatusOK, true)
	if err != nil {
		return "", err
	}
	return note, n.expectStatus(ctx, client.SubscriptionConfirmed)
}

func (n *newsletter) expectStatus(ctx context.Context, want client.SubscriptionStatus) error {
	subscriber, err := n.api.SubscriberByEmail(ctx, n.email())
	isWanted := func(s client.Subscription) bool { return s.Status == want }
	if err == nil && !slices.ContainsFunc(subscriber.Subscriptions, isWanted) {
		err = fmt.Errorf("the subscription is not %s after it", want)
	}
	return err
}
