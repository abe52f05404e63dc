package console

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/printable"
	"github.com/assent-mail/assent/internal/store"
)

// reportPages hand out the access report of a reader or a user.
type reportPages struct{ *shell }

func (p *reportPages) routes() []route {
	return []route{postQuery("/access-report", access.Read, p.download)}
}

// download writes the page in the reader's language, since it is passed on to them.
func (p *reportPages) download(v *visit) error {
	found, err := p.Reports.Of(v.ctx, v.field("email"), v.field("user_id"))
	switch {
	case errors.Is(err, store.ErrRestoring):
		return httperror.New(http.StatusServiceUnavailable, "restore_pending", restoring)
	case errors.Is(err, store.ErrNotFound):
		return httperror.New(http.StatusNotFound, "nothing_stored", err.Error())
	case err != nil:
		return err
	}
	audit.Describe(v.ctx, "Download all data about a person")
	if err := p.Audit.Record(v.ctx); err != nil {
		return err
	}
	name := "personal-data-" + found.GeneratedAt.UTC().Format("2006-01-02-150405")
	if v.field("format") == "json" {
		v.attachment(name+".json", "application/json")
		return json.NewEncoder(v.w).Encode(found)
	}
	v.attachment(name+".html", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", printable.ContentPolicy)
	return found.Document(p.Languages.Language(found.Locale()), p.Lists.Current().Publisher.Name).WritePage(v.w)
}
