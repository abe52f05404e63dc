package httpreq

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
)

type requestIDKey struct{}

// WithRequestID gives a request an ID, in its context and in the answer's X-Request-Id.
func WithRequestID(ctx context.Context, w http.ResponseWriter) context.Context {
	id := rand.Text()
	w.Header().Set("X-Request-Id", id)
	return context.WithValue(ctx, requestIDKey{}, id)
}

// LogRequestIDs adds the request's ID to each line that is logged with its context.
func LogRequestIDs(next slog.Handler) slog.Handler { return requestIDHandler{next} }

type requestIDHandler struct{ slog.Handler }

func (h requestIDHandler) Handle(ctx context.Context, record slog.Record) error {
	if id, ok := ctx.Value(requestIDKey{}).(string); ok {
		record.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h requestIDHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return requestIDHandler{h.Handler.WithAttrs(attrs)}
}

func (h requestIDHandler) WithGroup(name string) slog.Handler {
	return requestIDHandler{h.Handler.WithGroup(name)}
}
