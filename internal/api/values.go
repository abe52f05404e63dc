package api

import (
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/store"
)

// Paging is the query of a list.
type Paging struct {
	After string `query:"after" doc:"The next of the page before."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// List is a page of a list, oldest first.
type List[T any] struct {
	Data []T     `json:"data" nullable:"false"`
	Next *string `json:"next" doc:"Pass it as after. Null on the last page."`
}

var errBadCursor = httperror.InvalidField("after", "after must be the next of an earlier page.")

// byID asks for one record more than the limit, which shows whether a page follows.
func (p Paging) byID() (page store.Page, err error) {
	page.Limit = p.Limit + 1
	if p.After != "" {
		if page.After, err = uuid.Parse(p.After); err != nil {
			return page, errBadCursor
		}
	}
	return page, nil
}

// listOf builds a page from the records that byID asked for.
func listOf[Record, T any](records []Record, limit int, show func(Record) T, cursor func(Record) string) *reply[List[T]] {
	return pageOf(records[:min(len(records), limit)], len(records) > limit, show, cursor)
}

func pageOf[Record, T any](records []Record, more bool, show func(Record) T, cursor func(Record) string) *reply[List[T]] {
	list := List[T]{Data: []T{}}
	if more {
		list.Next = new(cursor(records[len(records)-1]))
	}
	for _, record := range records {
		list.Data = append(list.Data, show(record))
	}
	return &reply[List[T]]{list}
}

// Identified is a path that names a record.
type Identified struct {
	ID string `path:"id"`
}

// id returns the zero UUID, which matches no record, if the path has no valid ID.
func (i Identified) id() uuid.UUID { return httpreq.ParseID(i.ID) }

func textOrNull[T ~string](text T) *string {
	if text == "" {
		return nil
	}
	return new(string(text))
}

func timeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
