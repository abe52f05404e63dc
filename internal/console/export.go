package console

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

var (
	exportNames = map[transfer.Exportable]string{
		transfer.ExportSubscribers: "the readers", transfer.ExportLedger: "the consent records",
	}
)

// bomWriter starts a CSV with a byte order mark, without which Excel garbles accents.
type bomWriter struct {
	*httplimit.Transfer
	format transfer.Format
}

func (m *bomWriter) Write(p []byte) (int, error) {
	if m.format == transfer.CSV && !m.Wrote() {
		if _, err := m.Transfer.Write([]byte("\ufeff")); err != nil {
			return 0, err
		}
	}
	return m.Transfer.Write(p)
}

func (c *Console) showExport(v *visit) error { return c.show(v, "export", c.Lists.Current().All) }

func (c *Console) export(v *visit) error {
	filters := filtersIn(v.r.PostForm)
	options := transfer.ExportOptions{
		What: transfer.Exportable(v.field("what")), Format: transfer.Format(v.field("format")), Search: filters.search(),
	}
	if v.key.Allows(access.Send) {
		options.LinkOrigin = c.Origin.String()
	}
	what := exportNames[options.What]
	if what == "" || transfer.ExportTypes[options.Format] == "" {
		return httperror.InvalidBody("There is no such export. Choose one on the export page.")
	}
	if _, err := c.Subscribers.Filter(options.Search); err != nil {
		return err
	}
	if options.What == transfer.ExportSubscribers {
		what += " of " + cmp.Or(c.listName(filters["list"]), "all lists") + " (" + filters.inWords() + ")"
	}
	if err := c.record(v, "Export "+what, uuid.Nil); err != nil {
		return err
	}
	v.attachment(string(options.What)+"-"+c.Commits.Now().UTC().Format("2006-01-02")+"."+string(options.Format),
		transfer.ExportTypes[options.Format])
	out := httplimit.NewTransfer(v.w, v.r)
	defer out.ExpectAnswer()
	switch _, err := c.Exporter.Export(v.ctx, &bomWriter{out, options.Format}, options); {
	case errors.Is(err, store.ErrRestoring):
		return httperror.New(http.StatusServiceUnavailable, "restore_pending", restoring)
	case err != nil && out.Wrote():
		c.Log.WarnContext(v.ctx, "an export was cut off", "error", err)
		// This drops the connection, so that no browser mistakes a partial export for a complete one.
		panic(http.ErrAbortHandler)
	default:
		return err
	}
}
