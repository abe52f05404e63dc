// Package operations_test checks, through the real server and commands, what lets an operator
// leave Assent alone: the surge hold, blocking, metrics, keys, the outbox and retention.
package operations_test

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for chores, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
