// Package resendsync_test checks that Resend and the ledger stay in step, by
// driving the real server against the fake of Resend.
package resendsync_test

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for the outbox to poll, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
