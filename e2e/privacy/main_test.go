// Package privacy_test checks, through the real server and commands, that a
// reader can always leave, that their consent can be shown, and that they can be forgotten.
package privacy_test

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// Some of these tests wait for retries, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
