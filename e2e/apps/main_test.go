// Package apps_test uses the real server as an application does: the feed and
// webhooks, verification with a checkbox, stated wordings, welcomes and test runs.
package apps_test

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for polls, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
