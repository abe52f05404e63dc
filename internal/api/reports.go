package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/printable"
	"github.com/assent-mail/assent/internal/report"
	"github.com/assent-mail/assent/internal/store"
)

func (a *api) registerReports() {
	route(a, access.Read, "POST /v1/access-reports", http.StatusOK, "access-report",
		"Get everything that is stored about a person", a.accessReport, func(operation *huma.Operation) {
			operation.Responses = responses{"200": {Content: map[string]*huma.MediaType{
				"application/json": {Schema: schemaOf[report.AccessReport](a)},
				"text/html":        {Schema: anyString()},
			}}}
		})
	route(a, access.Verify, "POST /v1/email-verifications/lookup", http.StatusOK, "lookup-verifications",
		"List an address's verifications", a.lookupVerifications, openToTestRuns, notAudited)
}

type accessReportInput struct {
	ProofFormat
	Locale string `query:"locale" maxLength:"255" doc:"The language of the page, such as de. The default is English."`
	Body   struct {
		Email  string `json:"email,omitempty"`
		UserID UserID `json:"user_id,omitempty" doc:"Also covers every address that this user has verified, however long ago. It can go with email."`
	}
}

func (a *api) accessReport(ctx context.Context, in *accessReportInput) (*proofOutput, error) {
	found, err := a.Reports.Of(ctx, in.Body.Email, in.Body.UserID.text)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, httperror.New(http.StatusNotFound, "not_found", err.Error())
	case err != nil:
		return nil, err
	case in.wantsPage():
		var page bytes.Buffer
		err := found.Document(a.Languages.Language(in.Locale), a.Lists.Current().Publisher.Name).WritePage(&page)
		return &proofOutput{"text/html; charset=utf-8", printable.ContentPolicy, page.Bytes()}, err
	}
	body, err := json.Marshal(found)
	return &proofOutput{ContentType: "application/json", Body: body}, err
}

type lookupVerificationsInput struct {
	Paging
	Body struct {
		Email string `json:"email"`
	}
}

func (a *api) lookupVerifications(ctx context.Context, in *lookupVerificationsInput) (*reply[List[Verification]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	found, err := a.Verifications.OfAddress(ctx, in.Body.Email, page)
	return listOf(found, in.Limit, showVerification, func(a *attempt.Attempt) string { return a.ID.String() }), err
}
