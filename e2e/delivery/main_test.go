// Package delivery_test checks that mail is neither lost nor doubled, carries
// no dead link and holds up no other, whatever the provider or the database does.
package delivery_test

import (
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunWaiting(m, 8) }
