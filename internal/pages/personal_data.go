package pages

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/delivery"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/printable"
)

// routePersonalData adds the pages where readers get or erase their own data. No GET hands out the data or changes
// anything, because scanners follow the mailed link too.
func routePersonalData(handle func(pattern string, handle handler)) {
	handle("GET /u/{signed}"+view.AskForDataPath, showDataRequest)
	handle("POST /u/{signed}"+view.AskForDataPath, limited(mailDataLink))
	handle("GET "+delivery.DataLinkPath, openDataLink)
	handle("GET "+view.DataPath, withDataLink(showData))
	handle("POST "+view.DataReportPath, fromOwnPage(limited(withDataLink(sendOwnReport))))
	handle("POST "+view.DataErasePath, fromOwnPage(limited(withDataLink(eraseOwnData))))
}

func showDataRequest(v *visit) error {
	who, err := v.openUnsubscribeLink()
	if err != nil {
		return err
	} else if who.Subscriber == nil {
		return v.show(http.StatusOK, view.PersonalData{Step: view.DataErased})
	}
	page := view.PersonalData{Step: view.DataAsk, Email: mask(who.Address.Typed), Back: who.path}
	if notSent := v.notSentPage(v.query, page.Email, who.path+view.AskForDataPath); notSent != nil {
		return v.show(http.StatusOK, notSent)
	}
	if step := oneOf(v.query.Get("step"), view.DataMailed, view.DataExpired); step != "" {
		page.Step = step
	}
	return v.show(http.StatusOK, page)
}

func mailDataLink(v *visit) error {
	who, err := v.openUnsubscribeLink()
	if err == nil && who.Subscriber != nil {
		err = v.ReaderRequests.MailLink(v.r.Context(), who.Subscriber, v.language())
	}
	query := url.Values{"step": {string(view.DataMailed)}}
	if notSent, isNotSent := errors.AsType[*optin.NotSentError](err); isNotSent {
		query = v.notSentQuery(notSent)
	} else if err != nil {
		return err
	}
	query.Set("locale", v.language())
	return v.redirect(v.origin + who.path + view.AskForDataPath + "?" + query.Encode())
}

// dataPass lets its holder get and erase a subscriber's data, for as long as the mailed link lasts.
func dataPass(id uuid.UUID, life time.Duration) pass { return pass{"assent_data_" + id.String(), life} }

// openDataLink leaves at once for a URL without the token.
func openDataLink(v *visit) error {
	id, deadline, err := v.Keys.OpenDataLink(secretIn(v.query.Get("token")))
	if err != nil {
		return v.redirect(dataURL(v, uuid.Nil))
	}
	left := deadline.Sub(v.Commits.Now())
	if left <= 0 {
		path := v.Subscribers.UnsubscribePath(&consent.Subscriber{ID: id}, "") + view.AskForDataPath
		return v.redirect(v.origin + path + "?step=" + string(view.DataExpired) + "&locale=" + v.language())
	}
	v.grant(dataPass(id, left))
	return v.redirect(dataURL(v, id))
}

func dataURL(v *visit, id uuid.UUID) string {
	return v.origin + view.DataPath + "?id=" + id.String() + "&locale=" + v.language()
}

// withDataLink runs a handler only for a browser that has opened the mailed link, and for a reader who is still stored.
func withDataLink(next func(*visit, *consent.Subscriber) error) handler {
	return func(v *visit) error {
		isPost, id := v.r.Method == http.MethodPost, httpreq.ParseID(v.query.Get("id"))
		if isPost {
			id = httpreq.ParseID(v.body.form.Get("id"))
		}
		if !v.holds(dataPass(id, 0)) {
			return v.show(http.StatusForbidden, view.PersonalData{Step: view.DataLocked})
		}
		reader, err := v.ReaderRequests.Reader(v.r.Context(), id)
		switch {
		case err != nil:
			return err
		case reader == nil && isPost:
			return v.redirect(dataURL(v, id))
		case reader == nil:
			return v.show(http.StatusOK, view.PersonalData{Step: view.DataErased})
		}
		return next(v, reader)
	}
}

func showData(v *visit, reader *consent.Subscriber) error {
	page := view.PersonalData{Step: view.DataOpen, Email: reader.Address.Typed, ReaderID: reader.ID.String()}
	return v.show(http.StatusOK, page)
}

func sendOwnReport(v *visit, reader *consent.Subscriber) error {
	report, err := v.ReaderRequests.Report(v.r.Context(), reader)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	name, contentType := "personal-data.html", "text/html; charset=utf-8"
	if v.body.form.Get("format") == "json" {
		name, contentType = "personal-data.json", jsonType
		err = json.NewEncoder(&file).Encode(report)
	} else {
		err = report.Document(v.Languages.Language(v.language()), v.snapshot.Publisher.Name).WritePage(&file)
	}
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	v.w.Header().Set("Content-Security-Policy", printable.ContentPolicy)
	v.w.Write(file.Bytes())
	return nil
}

func eraseOwnData(v *visit, reader *consent.Subscriber) error {
	if v.body.form.Get("sure") == "" {
		return refuse(http.StatusUnprocessableEntity, "invalid_field", "error.erasure_not_ticked")
	}
	if err := v.ReaderRequests.Erase(v.r.Context(), reader); err != nil {
		return err
	}
	return v.redirect(dataURL(v, reader.ID))
}
