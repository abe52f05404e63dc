// Package delivery_test checks that mail is neither lost nor doubled, carries
// no dead link and holds up no other, whatever the provider or the database does.
package delivery_test

import (
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for retries, so more run at once than there may be cores. -parallel overrides it.
	if err := flag.Set("test.parallel", "8"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
