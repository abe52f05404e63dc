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
	var found []*subscriber
	if r.may("subscribers:get_all") { // Without it, listmonk leaves everybody out and reports no error.
		found = f.subscribersWhere(matches)
	}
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

type filter = func(*subscriber) bool

// conditions recognise Assent's SQL by its telling parts. The first that matches counts.
var conditions = []struct {
	pattern *regexp.Regexp
	parse   func(f *Fake, parts []string) filter
}{
	{regexp.MustCompile(`^TRUE$`), func(*Fake, []string) filter { return func(*subscriber) bool { return true } }},
	{regexp.MustCompile(`^subscribers.id <= (\d+)$`), func(_ *Fake, parts []string) filter {
		last := number(parts[1])
		return func(s *subscriber) bool { return s.ID <= last }
	}},
	{
		regexp.MustCompile(`^lower\(subscribers.email\) = ANY.*decode\('([0-9a-f]+)'`),
		func(_ *Fake, parts []string) filter {
			decoded, _ := hex.DecodeString(parts[1])
			emails := strings.Split(string(decoded), " ")
			return func(s *subscriber) bool { return slices.Contains(emails, s.Email) }
		},
	},
	{
		regexp.MustCompile(`^subscribers.id = (\d+)( AND subscribers.status <> 'blocklisted')?$`),
		func(_ *Fake, parts []string) filter {
			id := number(parts[1])
			return func(s *subscriber) bool { return s.ID == id && (parts[2] == "" || s.Status != blocklisted) }
		},
	},
	{
		regexp.MustCompile(`subscriber_id = (\d+) AND list_id = (\d+) AND updated_at = '(.*)'`),
		func(_ *Fake, parts []string) filter {
			id, list := number(parts[1]), number(parts[2])
			at, _ := time.Parse(time.RFC3339Nano, parts[3])
			return func(s *subscriber) bool {
				return s.ID == id && s.subscriptions[list] != nil && s.subscriptions[list].updatedAt.Equal(at)
			}
		},
	},
	{
		regexp.MustCompile(`FROM bounces WHERE subscriber_id = (\d+) AND type = '(\w+)' AND created_at > '(.*)'`),
		func(_ *Fake, parts []string) filter {
			id := number(parts[1])
			since, _ := time.Parse(time.RFC3339Nano, parts[3])
			return func(s *subscriber) bool { return s.ID == id && s.bouncedAt[parts[2]].After(since) }
		},
	},
	{
		regexp.MustCompile(`updated_at > now\(\) - interval '(\d+) seconds'`),
		func(f *Fake, parts []string) filter {
			since := f.now().Add(-time.Duration(number(parts[1])) * time.Second)
			return func(s *subscriber) bool { return s.lastDated().After(since) }
		},
	},
	{regexp.MustCompile(`^\(SELECT coalesce\(sum.* <> (\d+)$`), func(f *Fake, parts []string) filter {
		differs := f.checksum() != number(parts[1])
		return func(*subscriber) bool { return differs }
	}},
	{
		regexp.MustCompile(`^\(subscribers.status = 'blocklisted' OR .* FROM bounces\)\)$`),
		func(*Fake, []string) filter { return (*subscriber).isBlockedOrBounced },
	},
}

var paged = regexp.MustCompile(`^subscribers.id > (\d+) AND (.*)$`)

// parse returns nil for a condition that it does not know.
func (f *Fake) parse(query string) filter {
	afterID := 0
	if parts := paged.FindStringSubmatch(query); parts != nil {
		afterID, query = number(parts[1]), parts[2]
	}
	for _, condition := range conditions {
		if parts := condition.pattern.FindStringSubmatch(query); parts != nil {
			holds := condition.parse(f, parts)
			return func(s *subscriber) bool { return s.ID > afterID && holds(s) }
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
