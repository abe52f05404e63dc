package resend

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"mime/multipart"
	"net/http"
	"net/textproto"

	"github.com/assent-mail/assent/internal/outbox"
)

// ImportRow is a person in an import.
type ImportRow struct{ Email, FirstName string }

// Import is a file that Resend works through in its own time. It cannot be called off.
type Import struct {
	ID string
	// Status is queued, in_progress, completed or failed.
	Status string
	// Counts do not say which rows they are about.
	Counts struct{ Total, Created, Updated, Skipped, Failed int }
}

func (i Import) cursor() string {
	if i.Status == "" {
		return ""
	}
	return i.ID
}

// Completed reports whether Resend has processed every row.
func (i Import) Completed() bool { return i.Status == "completed" }

// Ended reports whether it will write no more.
func (i Import) Ended() bool { return i.Completed() || i.Status == "failed" }

// CreateImport asks for a contact for each row that has none, in the segments and opted in to the topics.
// Whether a contact that exists gets those too is not known. It takes no idempotency key.
func (t *Turn) CreateImport(
	ctx context.Context, rows []ImportRow, segments, topics []string,
) (id string, failure *outbox.Failure) {
	var created struct{ ID string }
	create := exchange{
		method: http.MethodPost, path: []string{"contacts", "imports"},
		body: importForm(rows, segments, topics), into: &created,
	}
	if _, failure := t.do(ctx, create); failure != nil {
		return "", failure
	}
	if created.ID == "" {
		return "", notResends()
	}
	return created.ID, nil
}

// importForm writes to memory, which cannot fail.
func importForm(rows []ImportRow, segments, topics []string) form {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	// The default may be upsert, which may clear a contact's global opt-out.
	_ = parts.WriteField("on_conflict", "skip")
	writeList(parts, "segments", segments, func(id string) any { return segmentJSON{id} })
	writeList(parts, "topics", topics, func(id string) any { return choice{id, optIn} })
	file, _ := parts.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "assent.csv")}, "Content-Type": {"text/csv"},
	})
	records := [][]string{{"email", "first_name"}}
	for _, row := range rows {
		records = append(records, []string{row.Email, row.FirstName})
	}
	_ = csv.NewWriter(file).WriteAll(records)
	_ = parts.Close()
	return form{parts.FormDataContentType(), body.Bytes()}
}

func writeList(parts *multipart.Writer, name string, ids []string, item func(id string) any) {
	var items []any
	for _, id := range ids {
		items = append(items, item(id))
	}
	if len(items) > 0 {
		text, _ := json.Marshal(items)
		_ = parts.WriteField(name, string(text))
	}
}

// Import reads an import. It gives nil and nil if the team has none with that ID.
func (t *Turn) Import(ctx context.Context, id string) (*Import, *outbox.Failure) {
	return readIfThere[Import](ctx, t, "contacts", "imports", id)
}

// Imports reads the team's latest hundred, newest first. offered is false for a team that
// Resend does not let use them: they began as a beta.
func (t *Turn) Imports(ctx context.Context) (imports []Import, offered bool, failure *outbox.Failure) {
	p, failure := readPage[Import](ctx, t, exchange{path: []string{"contacts", "imports"}}, "")
	if failure != nil && IsDenial(failure) {
		return nil, false, nil
	} else if failure != nil {
		return nil, false, failure
	}
	return p.Data, true, nil
}

// IsDenial reports whether Resend will not serve a request as things stand. It is for
// the routes that the caller can do without, once others have been served.
func IsDenial(failure *outbox.Failure) bool {
	return !failure.OutcomeUnknown && (failure.IsFinal() || failure.Verdict == outbox.Paused)
}
