package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/lists"
)

// widestNetwork is the prefix length of fc00::/7, the widest private range.
const widestNetwork = 7

func (d Doctor) originURL() *url.URL {
	if d.Origin != nil {
		return d.Origin
	}
	return d.Config.OriginFor(nil)
}

// isPublic reports whether the origin is meant for other machines than this one.
func (d Doctor) isPublic() bool {
	return !config.IsLoopback(d.originURL().Hostname())
}

func (d Doctor) origin(context.Context) Report {
	origin := d.originURL()
	switch {
	case d.isPublic() && origin.Scheme != "https":
		return Report{CheckOrigin.Warn("%s is not https, so links and cookies can be read on their way.", origin).
			WithFix("Set ASSENT_TLS=auto or put a proxy with TLS in front of Assent, and begin ASSENT_ORIGIN with https://.")}
	case !d.isPublic() && d.Config.Sender != config.SenderCapture:
		return Report{CheckOrigin.Warn("Mail is really sent, and its links lead to %s, which opens only on this machine.", origin).
			WithFix("Before going live, set ASSENT_ORIGIN to the URL that readers reach.")}
	}
	return Report{CheckOrigin.Pass("Links lead to %s.", origin)}
}

// health only warns: the server may not be started yet, or unable to reach its own public address.
func (d Doctor) health(ctx context.Context) Report {
	if d.originURL().Port() == "0" {
		return Report{CheckOrigin.Skip("The origin cannot be tried, as its port is chosen at the start.")}
	}
	target := d.originURL().String() + "/healthz"
	if err := d.askHealth(ctx, target); err != nil {
		return Report{CheckOrigin.Warn("%s does not answer as Assent does: %v", target, err).
			WithFix("Start the server. If it is running, check ASSENT_ORIGIN, its DNS and certificate, and that requests get through to %s.", d.Config.Listen)}
	}
	return Report{CheckOrigin.Pass("%s answers.", target)}
}

func (d Doctor) askHealth(ctx context.Context, target string) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	request.Close = true
	// A redirect would turn a reader's POST into a GET, and Resend's webhooks follow none.
	client := http.Client{Transport: d.Transport, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16))
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("HTTP %d", response.StatusCode)
	case err == nil && strings.TrimSpace(string(body)) != "ok":
		return errors.New("another site's page came back")
	}
	return err
}

func (d Doctor) proxies(context.Context) Report {
	for _, network := range d.Config.TrustedProxies {
		if network.Bits() < widestNetwork {
			return Report{CheckProxies.Warn("trusted_proxies has %s, so visitors pass for proxies, and the IP limit and the IPs in proofs cannot be relied on.", network).
				WithFix("List only your proxy's addresses.")}
		}
	}
	switch {
	case len(d.Config.TrustedProxies) > 0:
		return Report{CheckProxies.Pass("A visitor's address is believed from %s.", d.Config.TrustedProxies)}
	case d.Config.ACMEURL != nil:
		return Report{CheckProxies.Pass("Assent serves HTTPS itself, so no proxy needs to be trusted.")}
	case d.isPublic():
		return Report{CheckProxies.Warn("The origin is public and no proxy is trusted. Behind one, all visitors share one IP limit.").
			WithFix(`Give the proxy's addresses in assent.toml, as in trusted_proxies = ["127.0.0.1"].`)}
	}
	return Report{CheckProxies.Pass("No proxy is trusted, and a local origin needs none.")}
}

func (d Doctor) wording(context.Context) (report Report) {
	if !d.isPublic() {
		return nil
	}
	for _, list := range d.snapshot.Active {
		var stale []string
		if list.ConsentText == lists.DemoConsentText {
			stale = append(stale, "consent_text")
		}
		if list.FormVersion == lists.DemoVersion {
			stale = append(stale, "form_version")
		}
		if list.PolicyVersion == lists.DemoVersion {
			stale = append(stale, "policy_version")
		}
		if stale == nil {
			report = append(report, CheckWording.Pass("List %s has its own consent text and versions.", list.Key))
			continue
		}
		report = append(report, CheckWording.Warn("List %s still has the demo's %s, which the ledger would keep for good.",
			list.Key, strings.Join(stale, ", ")).
			WithFix("Write your own, under Lists in the console or [[lists]] in assent.toml. "+
				"If you only verify addresses, set lists = [] there."))
	}
	return report
}
