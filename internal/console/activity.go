package console

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/store"
)

// audited gives a form an audit line, which its first write stores.
func audited(handle handler) handler {
	return func(v *visit) error {
		v.beginAudit()
		return handle(v)
	}
}

// beginAudit names the action after the route.
func (v *visit) beginAudit() {
	_, path, _ := strings.Cut(v.r.Pattern, Path+"/")
	var words []string
	for segment := range strings.SplitSeq(path, "/") {
		if !strings.HasPrefix(segment, "{") {
			words = append(words, segment)
		}
	}
	v.ctx = auditedAs(v.ctx, v.key, strings.Join(words, "-"), "The form at /"+path)
}

func auditedAs(ctx context.Context, key *access.Key, action, detail string) context.Context {
	return audit.Begin(ctx, audit.Author{KeyName: key.Name, Via: audit.Console}, action, detail)
}

// describe gives a form's audit line its words, and the reader whom it is about, if any. A refusal leaves no line.
func (v *visit) describe(what string, about uuid.UUID) {
	audit.Describe(v.ctx, what)
	audit.About(v.ctx, about)
}

// record is describe for a download, or for other work that may write nothing. It stores the line at once.
// If that fails, the caller must not go on.
func (s *shell) record(v *visit, what string, about uuid.UUID) error {
	v.describe(what, about)
	return s.Audit.Record(v.ctx)
}

const linesPerPage = 100

var viaInWords = map[audit.Via]string{
	audit.Console: "In the console", audit.API: "By the API", audit.CLI: "On the command line",
	audit.Reader: "By a mailed link", audit.SQL: "By a SQL function",
}

type activityPage struct {
	Lines []*audit.Line
	Query url.Values
	Via   map[audit.Via]string
	// OnRecord has those of the lines' people who have not been erased or forgotten since.
	OnRecord map[uuid.UUID]bool
	// Older is the link to the next page, if there is one.
	Older string
}

func (c *Console) showActivity(v *visit) error {
	filter, err := activityFilter(v)
	if err != nil {
		return err
	}
	lines, err := c.Audit.Lines(v.ctx, filter, store.Page{After: httpreq.ParseID(v.query("after")), Limit: linesPerPage + 1})
	if err != nil {
		return err
	}
	page := activityPage{Lines: lines, Query: v.r.URL.Query(), Via: viaInWords}
	if len(lines) > linesPerPage {
		page.Lines = lines[:linesPerPage]
		page.Query.Set("after", lines[linesPerPage-1].ID.String())
		page.Older = c.base + "/activity?" + page.Query.Encode()
	}
	if page.OnRecord, err = c.stillOnRecord(v.ctx, page.Lines); err != nil {
		return err
	}
	return c.show(v, "activity", page)
}

func (s *shell) stillOnRecord(ctx context.Context, lines []*audit.Line) (map[uuid.UUID]bool, error) {
	ids := make([]uuid.UUID, len(lines))
	for i, line := range lines {
		ids[i] = line.SubscriberID
	}
	subscribers, err := s.Subscribers.ByIDs(ctx, ids)
	if err != nil {
		return nil, err
	}
	onRecord := map[uuid.UUID]bool{}
	for _, subscriber := range subscribers {
		onRecord[subscriber.ID] = true
	}
	attempts, err := s.Attempts.ByIDs(ctx, ids) // An address that was only verified goes by an attempt's ID.
	for id := range attempts {
		onRecord[id] = true
	}
	return onRecord, err
}

func activityFilter(v *visit) (audit.Filter, error) {
	filter := audit.Filter{
		Author: audit.Author{KeyName: strings.TrimSpace(v.query("key_name")), Via: audit.Via(v.query("via"))},
		Action: strings.TrimSpace(v.query("action")), NewestFirst: true,
	}
	if text := v.query("day"); text != "" {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return filter, httperror.InvalidField("day", "Give the day as year, month and day, such as 2026-09-14.")
		}
		filter.Until = day.AddDate(0, 0, 1)
	}
	return filter, nil
}
