package console

import "testing"

// A page is parsed only when it is first shown, which is too late to find a mistake.
func TestEveryPageParses(t *testing.T) {
	for name, parse := range new(shell).parseTemplates() {
		if parse().Lookup(name+".html") == nil {
			t.Errorf("the page %s lacks its own file", name)
		}
	}
}
