package transfer

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// Exporter writes the subscribers or the ledger to a file.
type Exporter struct {
	Store        Store
	Lists        *lists.Catalog
	Subscribers  *optin.Subscribers
	RestoreGuard *store.RestoreGuard
}

// exportPage is how many records are read at a time.
const exportPage = 500

// Exportable is a table that can be exported.
type Exportable string

// What can be exported.
const (
	ExportSubscribers Exportable = "subscribers"
	ExportLedger      Exportable = "ledger"
)

// ExportOptions say what to export, and how.
type ExportOptions struct {
	What   Exportable
	Format Format
	// Search keeps only some subscriptions. It is not for the ledger.
	Search optin.Search
	// LinkOrigin, if set, adds each subscription's unsubscribe URL. It is for a caller with the scope "send".
	LinkOrigin string
	// Progress, if set, is told how many rows have been written.
	Progress func(rows int)

	filter store.SubscriberFilter
}

// Export streams a table, and returns the number of rows. It is no snapshot: each person is as they were when their turn came.
// If it fails before the first row, nothing has been written; if later, the last line says so.
func (s *Exporter) Export(ctx context.Context, w io.Writer, options ExportOptions) (rows int, err error) {
	if options.What == ExportLedger && options.Search != (optin.Search{}) {
		return 0, input.Invalid("list", "The ledger is exported whole: list, status and the other filters are for subscribers.")
	}
	if options.Progress == nil {
		options.Progress = func(int) {}
	}
	options.filter, err = s.Subscribers.Filter(options.Search)
	if err != nil {
		return 0, err
	}
	if err := s.RestoreGuard.Check(ctx); err != nil {
		return 0, err
	}
	var out *Writer
	export, fieldKeys := s.exportSubscribers, fieldKeysOf(s.Lists.Current(), options.filter.List)
	switch {
	case options.What == ExportLedger:
		out, export = NewLedgerWriter(w, options.Format), s.exportLedger
	case options.LinkOrigin != "":
		out = NewSenderWriter(w, options.Format, fieldKeys...)
	default:
		out = NewSubscriberWriter(w, options.Format, fieldKeys...)
	}
	err = out.End(export(ctx, out, &options))
	return out.Rows(), err
}

// covers applies the filter's list, and relies on the store for the rest. A bounce or a global opt-out counts for every
// list, also of someone who is on none: whoever moves one list must know them.
func (o *ExportOptions) covers(row *store.ExportedSubscription) bool {
	who, list := &row.Subscriber, row.Subscription.List
	countsForAll := list == "" && (who.Unsubscribed || who.Suppressed != "")
	return row.PassesFilter && (countsForAll || cmp.Or(o.filter.List, list) == list)
}

func (s *Exporter) exportSubscribers(ctx context.Context, out *Writer, options *ExportOptions) error {
	page := store.Page{Limit: min(exportPage, s.Lists.RecordsPerRead())}
	ofAnyList := options.filter
	ofAnyList.List = ""
	return inPages(ctx, func(rows []store.ExportedSubscription) ([]store.ExportedSubscription, error) {
		err := s.Store.ExportSubscribers(ctx, ofAnyList, page, func(row *store.ExportedSubscription) {
			rows = append(rows, *row)
		})
		slices.SortFunc(rows, func(a, b store.ExportedSubscription) int {
			return cmp.Or(bytes.Compare(a.Subscriber.ID[:], b.Subscriber.ID[:]),
				strings.Compare(a.Subscription.List, b.Subscription.List))
		})
		if len(rows) > 0 {
			page.After = rows[len(rows)-1].Subscriber.ID
		}
		return rows, err
	}, func(row *store.ExportedSubscription) error {
		if !options.covers(row) {
			return nil
		}
		if row.Subscription.OptOutUndated {
			row.Subscription.OptedOutAt = time.Time{}
		}
		var link []string
		if options.LinkOrigin != "" {
			who := row.Subscriber
			who.Subscriptions = []*consent.Subscription{&row.Subscription}
			link = []string{options.LinkOrigin + s.Subscribers.UnsubscribePath(&who, row.Subscription.List)}
		}
		return out.WriteSubscription(&row.Subscriber, &row.Subscription, row.LeftAllAt, link...)
	}, func() { options.Progress(out.Rows()) })
}

func (s *Exporter) exportLedger(ctx context.Context, out *Writer, options *ExportOptions) error {
	type line struct {
		consent.Event
		email string
	}
	var last line
	return inPages(ctx, func(rows []line) ([]line, error) {
		err := s.Store.ExportLedger(ctx, last.SubscriberID, last.Position, exportPage, func(e *consent.Event, email string) {
			rows = append(rows, line{*e, email})
		})
		if len(rows) > 0 {
			last = rows[len(rows)-1]
		}
		return rows, err
	}, func(row *line) error { return out.WriteEvent(&row.Event, row.email) }, func() { options.Progress(out.Rows()) })
}

// inPages reads the next page while it writes this one.
// Read appends to the slice that it is given, and an empty page is the last.
func inPages[Row any](ctx context.Context, read func([]Row) ([]Row, error), write func(*Row) error, wrotePage func()) error {
	rows, err := read(nil)
	for spare := []Row(nil); err == nil && len(rows) > 0; rows, spare = spare, rows {
		readAhead := make(chan error)
		go func() {
			var err error
			spare, err = read(spare[:0])
			readAhead <- err
		}()
		for i := 0; i < len(rows) && err == nil; i++ {
			err = write(&rows[i])
		}
		wrotePage()
		err = cmp.Or(err, <-readAhead, ctx.Err())
	}
	return err
}
