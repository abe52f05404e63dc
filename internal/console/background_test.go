package console

import (
	"context"
	"testing"
	"time"
)

func TestCloseWaitsForWorkThatStartsMoreWork(t *testing.T) {
	b := newBackground()
	var followed error
	b.start(t.Context(), func(ctx context.Context) {
		<-ctx.Done()
		time.Sleep(10 * time.Millisecond) // until Close is waiting
		<-b.start(t.Context(), func(ctx context.Context) {
			<-ctx.Done()
			followed = ctx.Err()
		})
	})
	closed := make(chan struct{})
	go func() {
		b.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Fatal("Close never returned")
	}
	if followed == nil {
		t.Error("Close returned before the work had ended")
	}
}
