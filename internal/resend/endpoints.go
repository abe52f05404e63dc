package resend

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
)

// EventTypes are the types of Event whose data is read, sorted.
func EventTypes() []string { return slices.Sorted(maps.Keys(dataReaders)) }

// Endpoint is a webhook as it is set up at Resend.
type Endpoint struct {
	ID string
	// URL may hold another application's credentials.
	URL string `json:"endpoint"`
	// Status is enabled or disabled.
	Status string
	Events []string
}

func (e Endpoint) cursor() string { return e.ID }

// LeadsTo compares URLs without their login and query, which a proxy may require.
func (e Endpoint) LeadsTo(target string) bool {
	u, err := url.Parse(e.URL)
	if err != nil {
		return false
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme+"://"+host+u.Path == target
}

// Endpoints reads all of the team's webhooks.
func (t *Turn) Endpoints(ctx context.Context) ([]Endpoint, *outbox.Failure) {
	endpoints, _, failure := readAll[Endpoint](ctx, t, exchange{path: []string{"webhooks"}})
	return endpoints, failure
}

// SigningSecret reads a webhook's secret. It is empty if Resend withholds it, as one of its guides says it does.
func (t *Turn) SigningSecret(ctx context.Context, endpointID string) (string, *outbox.Failure) {
	var reply struct {
		Secret string `json:"signing_secret"`
	}
	_, failure := t.do(ctx, exchange{method: http.MethodGet, path: []string{"webhooks", endpointID}, into: &reply})
	return reply.Secret, failure
}
