package resendtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// addSetupRoutes adds the calls with which a new account gets its domain and its webhook.
func (f *Fake) addSetupRoutes() {
	f.route("POST /domains", route{handle: f.createDomain})
	f.route("GET /domains/{domain}", route{handle: f.withDomain(f.getDomain)})
	f.route("POST /domains/{domain}/verify", route{handle: f.withDomain(f.verifyDomain)})
	f.route("POST /webhooks", route{handle: f.createEndpoint})
}

// PublishDNS is the owner of the added domains publishing their records, and Resend finding them.
func (f *Fake) PublishDNS() {
	f.locked(func() {
		for i := range f.addedDomains {
			f.addedDomains[i].Status = "verified"
		}
	})
}

func (f *Fake) createDomain(c *call) reply {
	var body struct{ Name string }
	if json.Unmarshal(c.body, &body) != nil || body.Name == "" {
		return refusal(http.StatusUnprocessableEntity, "missing_required_field", "Missing `name` field.")
	}
	if slices.ContainsFunc(f.domains(), func(domain Domain) bool { return domain.Name == body.Name }) {
		return refusal(http.StatusForbidden, "validation_error", "The "+body.Name+" domain has been registered already.")
	}
	f.addedDomains = append(f.addedDomains, Domain{Name: body.Name, Status: "not_started"})
	return f.getDomain(len(f.domains()) - 1)
}

func (f *Fake) withDomain(handle func(index int) reply) func(*call) reply {
	return func(c *call) reply {
		for i := range f.domains() {
			if numberedID(domainIDPrefix, i) == c.PathValue("domain") {
				return handle(i)
			}
		}
		return notFound("Domain not found")
	}
}

func (f *Fake) getDomain(index int) reply {
	domain := f.domains()[index]
	record := func(purpose, kind, name, value string) object {
		return object{"record": purpose, "type": kind, "name": name, "value": value, "ttl": "Auto", "status": domain.Status}
	}
	bounces := record("SPF", "MX", "send", "feedback-smtp.us-east-1.amazonses.com")
	bounces["priority"] = 10
	return jsonReply(http.StatusOK, object{
		"object": "domain", "id": numberedID(domainIDPrefix, index), "name": domain.Name, "status": domain.Status,
		"records": []object{
			bounces, record("SPF", "TXT", "send", `"v=spf1 include:amazonses.com ~all"`),
			record("DKIM", "TXT", "resend._domainkey", "p=ZmFrZS1rZXk="),
			record("Tracking", "CNAME", "links."+domain.Name, "links1.resend-dns.com"),
		},
	})
}

func (f *Fake) verifyDomain(index int) reply {
	if added := index - len(f.options.Domains); added >= 0 {
		f.addedDomains[added].Status = "pending"
	}
	return jsonReply(http.StatusOK, object{"object": "domain", "id": numberedID(domainIDPrefix, index)})
}

// createEndpoint holds the first webhook's events, so that nothing is posted to a host that a test only names.
func (f *Fake) createEndpoint(c *call) reply {
	var body struct {
		Endpoint string
		Events   []string
	}
	if json.Unmarshal(c.body, &body) != nil || !strings.HasPrefix(body.Endpoint, "https://") || len(body.Events) == 0 {
		return refusal(http.StatusUnprocessableEntity, "validation_error", "An https `endpoint` and `events` are required.")
	}
	endpoint, index, secret := Endpoint{URL: body.Endpoint, Events: body.Events, Hold: true}, 0, WebhookSecret
	if f.webhooks.endpoint.URL == "" {
		f.webhooks.endpoint = endpoint
	} else {
		f.webhooks.others = append(f.webhooks.others, endpoint)
		index, secret = len(f.webhooks.others), otherSecret
	}
	return jsonReply(http.StatusCreated,
		object{"object": "webhook", "id": numberedID(webhookIDPrefix, index), "signing_secret": secret})
}
