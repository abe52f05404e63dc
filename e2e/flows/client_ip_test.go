package flows_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	forwardedFor = "X-Forwarded-For"
	onePerMinute = "[limits]\nip_per_minute = 1\n"
)

// visit is a signup through a proxy, and the IP address that it is recorded under: none if it is over the limit.
type visit struct {
	headers  []string
	recorded string
}

func expectVisits(t *testing.T, s *harness.Replica, visits ...visit) {
	t.Helper()
	for i, v := range visits {
		email := fmt.Sprintf("reader%d@example.org", i)
		reply := s.Post(t, subscribePath, object{"email": email, "consent": true}, v.headers...)
		var recorded string
		if reply.Status != http.StatusTooManyRequests {
			recorded, _ = s.Signups(t, email)[0]["attempt"].(object)["request_ip"].(string)
		}
		expect.Equal(t, fmt.Sprintf("the client behind %q", v.headers), recorded, v.recorded)
	}
}

func TestClientIsTheRightmostAddressThatIsNoTrustedProxy(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(behindProxy+harness.Weekly+onePerMinute))
		expectVisits(t, s,
			visit{[]string{forwardedFor, "203.0.113.7:51234"}, "203.0.113.7"},
			visit{[]string{forwardedFor, "198.51.100.1, 203.0.113.7"}, ""},
			visit{[]string{forwardedFor, "::ffff:203.0.113.7"}, ""},
			visit{[]string{forwardedFor, "203.0.113.7, 203.0.113.8, 10.1.2.3"}, "203.0.113.8"},
			visit{[]string{forwardedFor, "[2001:db8::7]:443"}, "2001:db8::7"},
			visit{[]string{forwardedFor, "2001:db8::ffff:8"}, ""},
			visit{[]string{forwardedFor, "2001:db8:0:1::7"}, "2001:db8:0:1::7"},
			visit{[]string{forwardedFor, "203.0.113.9, \xff"}, "127.0.0.1"},
			visit{[]string{"X-Real-Ip", "203.0.113.10"}, ""})
		expect.NoText(t, s.Logs.String(), "trusted_proxies")
	})
}

func TestForwardingHeadersOfAnUntrustedPeerAreIgnored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+onePerMinute))
		expectVisits(t, s,
			visit{[]string{forwardedFor, "203.0.113.7"}, "127.0.0.1"},
			visit{[]string{forwardedFor, "203.0.113.8"}, ""})
		expect.Equal(t, "warnings", strings.Count(s.Logs.String(), "trusted_proxies"), 1)
	})
}

func TestClientIPHeaderIsReadOnlyFromATrustedProxy(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const header, setting = "Fly-Client-IP", "client_ip_header = \"Fly-Client-IP\"\n"
		s := harness.Start(t, db, harness.Public(setting+behindProxy+harness.Weekly+onePerMinute))
		expectVisits(t, s,
			visit{[]string{header, "203.0.113.7", forwardedFor, "198.51.100.1"}, "203.0.113.7"},
			visit{[]string{header, "203.0.113.7", forwardedFor, "198.51.100.2"}, ""},
			visit{[]string{forwardedFor, "198.51.100.3"}, "127.0.0.1"})
		expectVisits(t, harness.Start(t, db, harness.Public(setting+"trusted_proxies = [\"10.0.0.0/8\"]\n"+harness.Weekly+onePerMinute)),
			visit{[]string{header, "203.0.113.7"}, "127.0.0.1"},
			visit{[]string{header, "203.0.113.8"}, ""})
	})
}
