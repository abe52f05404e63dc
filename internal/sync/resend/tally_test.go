package resend_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What is counted besides the windows.
const (
	played            = "a schedule was played"
	optOutStood       = "an opt-out at Resend withdrew a confirmation"
	putBack           = "an opt-in landed on an opt-out at Resend, and was undone"
	confirmationStood = "a confirmation stood until the reader left"
	lifted            = "a flag was lifted"
	leftAlone         = "a contact was left alone"
	stoodAnImport     = "an opt-out at Resend stood an import"
	toldUnclear       = "an imported reader was reported as unclear"
	duplicateDeleted  = "one of two contacts was deleted, and the reader stayed"
	filed             = "a file reached Resend"
)

// tally keeps the windows from swallowing the test.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

func (c *tally) judge(t *testing.T) {
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		t.Logf("%6d %s", c.counts[what], what)
	}
	if c.counts[played] < defaultSchedules { // too few to go by
		return
	}
	for _, what := range []string{optOutStood, confirmationStood, lifted, leftAlone, stoodAnImport, filed} {
		if c.counts[what] == 0 {
			t.Errorf("it never happened that %s", what)
		}
	}
	// The readers act far faster than real ones, and still the windows must be the exception.
	if lost := c.sum("lost: "); lost*3 > c.counts[optOutStood] {
		t.Errorf("the windows excuse %d opt-outs, and only %d stood", lost, c.counts[optOutStood])
	}
	if withdrawn := c.sum("withdrawn: "); withdrawn*4 > c.counts[confirmationStood] {
		t.Errorf("the windows excuse %d withdrawals, and only %d confirmations stood", withdrawn, c.counts[confirmationStood])
	}
}

func (c *tally) sum(prefix string) (total int) {
	for what, count := range c.counts {
		if strings.HasPrefix(what, prefix) {
			total += count
		}
	}
	return total
}
