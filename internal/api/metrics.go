package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
)

func (a *api) registerMetrics() {
	route(a, access.Metrics, "GET /metrics", http.StatusOK, "get-metrics",
		"Read the metrics, in Prometheus's format", a.getMetrics, notAudited, func(operation *huma.Operation) {
			setMetadata(operation, scrapersOfRoute, &admin.Scrapers{APIKeys: a.APIKeys})
			operation.Responses = responses{"200": asText("text/plain")}
		})
}

func (a *api) getMetrics(context.Context, *struct{}) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		a.Metrics.ServeHTTP(w, r)
	}}, nil
}
