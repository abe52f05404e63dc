package apps_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestPagesStaySmallAndLoseNothingWithManyLists(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const lists, readers = 200, 30
		config, keys := top, []string{}
		for i := range lists {
			keys = append(keys, fmt.Sprint("list-", i))
			config += strings.Replace(weekly, `"weekly"`, `"`+keys[i]+`"`, 1)
		}
		s := harness.Start(t, db, harness.Public(config))
		// walk follows next, as the docs say, and counts the different records.
		walk := func(path string) int {
			seen := map[any]bool{}
			for after := any(""); after != nil; {
				reply := s.Read(t, fmt.Sprint(path, "?limit=1000&after=", after)).Expect(t, http.StatusOK)
				if len(reply.Body) > 1<<20 {
					t.Fatalf("a page of %s has %d bytes", path, len(reply.Body))
				}
				page := reply.JSON(t)
				for _, record := range harness.Objects(page["data"]) {
					expect.Equal(t, "whether a record came before", seen[record["id"]], false)
					seen[record["id"]] = true
				}
				after = page["next"]
			}
			return len(seen)
		}

		postSignup(t, s, ana, object{"lists": keys}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "the events", walk("/v1/events"), lists)

		emails := []string{ana}
		for i := range readers - 1 {
			emails = append(emails, fmt.Sprintf("reader%d@example.org", i))
			postSignup(t, s, emails[i+1], object{"lists": keys}).Expect(t, http.StatusAccepted)
		}
		expect.Equal(t, "the subscribers", walk("/v1/subscribers"), readers)

		s.Leave(t, emails[readers-1], "")
		verdicts := harness.Objects(s.Call(t, "/v1/eligibility", object{"list": keys[0], "emails": emails}).Expect(t, http.StatusOK).JSON(t)["data"])
		expect.Fields(t, verdicts[readers-2], object{"email": emails[readers-2], "reason": "pending"})
		expect.Fields(t, verdicts[readers-1], object{"email": emails[readers-1], "reason": "unsubscribed_globally"})
	})
}
