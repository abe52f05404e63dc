package listmonktest

import (
	"encoding/hex"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (f *Fake) querySubscribers(r *request) (int, any) {
	if !r.may("subscribers:sql_query") {
		return http.StatusForbidden, "Permission denied: subscribers:sql_query"
	}
	query := r.FormValue("query")
	matches := f.parse(query)
	if matches == nil {
		return http.StatusBadRequest, "The fake does not know this query."
	}
	// Without the permission, listmonk leaves everybody out and reports no error.
	found := slices.DeleteFunc(slices.Clone(f.subscribers), func(s *subscriber) bool {
		return !r.may("subscribers:get_all") || !matches(s)
	})
	if r.FormValue("order") != "asc" {
		slices.Reverse(found)
	}
	results := []any{}
	for _, s := range found[:min(len(found), number(r.FormValue("per_page")))] {
		results = append(results, f.shown(s))
	}
	return http.StatusOK, object{"results": results, "total": len(found), "query": query}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// conditions recognise Assent's SQL by its telling parts. The first that matches counts.
var conditions = []struct {
	pattern *regexp.Regexp
	holds   func(f *Fake, s *subscriber, parts []string) bool
}{
	{regexp.MustCompile(`^TRUE$`), func(*Fake, *subscriber, []string) bool { return true }},
	{regexp.MustCompile(`^subscribers.id <= (\d+)$`), func(_ *Fake, s *subscriber, parts []string) bool {
		return s.ID <= number(parts[1])
	}},
	{
		regexp.MustCompile(`^lower\(subscribers.email\) = ANY.*decode\('([0-9a-f]+)'`),
		func(_ *Fake, s *subscriber, parts []string) bool {
			emails, _ := hex.DecodeString(parts[1])
			return slices.Contains(strings.Split(string(emails), " "), s.Email)
		},
	},
	{
		regexp.MustCompile(`^subscribers.id = (\d+)( AND subscribers.status <> 'blocklisted')?$`),
		func(_ *Fake, s *subscriber, parts []string) bool {
			return s.ID == number(parts[1]) && (parts[2] == "" || s.Status != blocklisted)
		},
	},
	{
		regexp.MustCompile(`subscriber_id = (\d+) AND list_id = (\d+) AND updated_at = '(.*)'`),
		func(_ *Fake, s *subscriber, parts []string) bool {
			at, _ := time.Parse(time.RFC3339Nano, parts[3])
			on := s.subscriptions[number(parts[2])]
			return s.ID == number(parts[1]) && on != nil && on.updatedAt.Equal(at)
		},
	},
	{
		regexp.MustCompile(`FROM bounces WHERE subscriber_id = (\d+) AND type = '(\w+)' AND created_at > '(.*)'`),
		func(_ *Fake, s *subscriber, parts []string) bool {
			since, _ := time.Parse(time.RFC3339Nano, parts[3])
			return s.ID == number(parts[1]) && s.bouncedAt[parts[2]].After(since)
		},
	},
	{
		regexp.MustCompile(`updated_at > now\(\) - interval '(\d+) seconds'`),
		func(f *Fake, s *subscriber, parts []string) bool {
			return s.lastDated().After(f.now().Add(-time.Duration(number(parts[1])) * time.Second))
		},
	},
	{regexp.MustCompile(`^\(SELECT coalesce\(sum.* <> (\d+)$`), func(f *Fake, _ *subscriber, parts []string) bool {
		return f.checksum() != number(parts[1])
	}},
	{
		regexp.MustCompile(`^\(subscribers.status = 'blocklisted' OR .* FROM bounces\)\)$`),
		func(_ *Fake, s *subscriber, _ []string) bool {
			return s.isBlockedOrBounced()
		},
	},
}

var paged = regexp.MustCompile(`^subscribers.id > (\d+) AND (.*)$`)

// parse returns nil for a condition that it does not know.
func (f *Fake) parse(query string) func(*subscriber) bool {
	afterID := 0
	if parts := paged.FindStringSubmatch(query); parts != nil {
		afterID, query = number(parts[1]), parts[2]
	}
	for _, condition := range conditions {
		if parts := condition.pattern.FindStringSubmatch(query); parts != nil {
			return func(s *subscriber) bool { return s.ID > afterID && condition.holds(f, s, parts) }
		}
	}
	return nil
}

func (s *subscriber) lastDated() time.Time {
	last := s.UpdatedAt
	for _, on := range s.subscriptions {
		if on.updatedAt.After(last) {
			last = on.updatedAt
		}
	}
	return last
}

func (s *subscriber) isBlockedOrBounced() bool {
	return s.Status == blocklisted || len(s.bouncedAt) > 0
}

func (f *Fake) checksum() (sum int) {
	for _, s := range f.subscribers {
		if s.Status == blocklisted {
			sum += s.ID
		}
		for _, on := range s.subscriptions {
			if s.isBlockedOrBounced() && on.status == unsubscribed {
				sum += s.ID
			}
		}
	}
	return sum
}
