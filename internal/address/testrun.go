package address

import "strings"

// testDomain can never receive mail (RFC 6761, section 6.4).
const testDomain = ".test.assent.invalid"

// TestDomain is where a test run has its addresses.
func TestDomain(label string) string { return label + testDomain }

// TestRun returns the label of the test run that the address is in, or "" for a real one.
func (a Address) TestRun() string {
	if label, isTest := strings.CutSuffix(a.Domain(), testDomain); isTest {
		return label
	}
	return ""
}
