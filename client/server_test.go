package client_test

import (
	"context"
	"log/slog"
	"os"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

const apiKey = harness.APIKey

// throwawayServer is `assent serve` with nothing set, for the examples, which have no *testing.T.
func throwawayServer() (url string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	folder := orPanic(os.MkdirTemp("", "assent-example"))
	cfg := orPanic(config.Load(map[string]string{"ASSENT_LISTEN": "127.0.0.1:0", "ASSENT_DATA_DIR": folder, "ASSENT_API_KEY": apiKey}))
	db := orPanic(server.OpenStore(ctx, cfg))
	running := orPanic(server.New(ctx, cfg, db, "test", slog.New(slog.DiscardHandler)))
	ended := make(chan error)
	go func() { ended <- running.Run(ctx) }()
	return running.Origin.String(), func() {
		cancel()
		orPanic(0, <-ended)
		orPanic(0, db.Close())
		os.RemoveAll(folder)
	}
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
