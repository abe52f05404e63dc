package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/printable"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/proof"
	"github.com/assent-mail/assent/internal/store"
)

func (a *api) registerPrivacy() {
	route(a, access.Read, "GET /v1/subscribers/{id}/proof", http.StatusOK, "get-proof",
		"Get the proof of a subscriber's consent", a.getProof, a.describeProof)
	route(a, access.Read, "POST /v1/proofs/lookup", http.StatusOK, "lookup-proof",
		"Get the proof by address, also after an erasure that kept it", a.lookupProof, a.describeProof)
	route(a, access.Erase, "POST /v1/erasures", http.StatusOK, "erase", "Erase a person, here and at the providers", a.erase)
}

// ProofFormat chooses between JSON and a printable page.
type ProofFormat struct {
	Format string `query:"format" enum:"json,html" doc:"Without it, Accept: text/html gets the page."`
	Accept string `header:"Accept" hidden:"true"`
}

func (f ProofFormat) wantsPage() bool {
	return f.Format == "html" || f.Format == "" && strings.Contains(f.Accept, "text/html")
}

type proofOutput struct {
	ContentType   string `header:"Content-Type"`
	ContentPolicy string `header:"Content-Security-Policy"`
	Body          []byte
}

func (a *api) describeProof(operation *huma.Operation) {
	operation.Responses = responses{"200": {Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemaOf[proof.Proof](a)},
		"text/html":        {Schema: anyString()},
	}}}
}

func (a *api) proofReply(asked ProofFormat, found *proof.Proof, err error) (*proofOutput, error) {
	if err != nil {
		return nil, err
	}
	if asked.wantsPage() {
		var page bytes.Buffer
		err := found.WritePage(&page, a.Lists.Current().Publisher.Name)
		return &proofOutput{"text/html; charset=utf-8", printable.ContentPolicy, page.Bytes()}, err
	}
	body, err := json.Marshal(found)
	return &proofOutput{ContentType: "application/json", Body: body}, err
}

type getProofInput struct {
	Identified
	ProofFormat
}

func (a *api) getProof(ctx context.Context, in *getProofInput) (*proofOutput, error) {
	found, err := a.Proofs.ByID(ctx, in.id())
	return a.proofReply(in.ProofFormat, found, err)
}

type lookupProofInput struct {
	ProofFormat
	Body struct {
		Email string `json:"email"`
	}
}

func (a *api) lookupProof(ctx context.Context, in *lookupProofInput) (*proofOutput, error) {
	found, err := a.Proofs.ByEmail(ctx, in.Body.Email)
	return a.proofReply(in.ProofFormat, found, err)
}

type eraseInput struct {
	Body struct {
		Email   string           `json:"email,omitempty"`
		UserID  UserID           `json:"user_id,omitempty" doc:"Also erases every address that this user has verified, however long ago. It can go with email."`
		Keep    string           `json:"keep,omitempty" enum:"fingerprint,proof,nothing" doc:"The default is fingerprint."`
		Receipt *privacy.Receipt `json:"receipt,omitempty" doc:"In place of the other fields, to erase again after a restore."`
	}
}

func (a *api) erase(ctx context.Context, in *eraseInput) (*reply[*privacy.Receipt], error) {
	asked := in.Body
	if asked.Receipt == nil {
		receipt, err := a.Eraser.Erase(ctx, asked.Email, asked.UserID.text, store.Keep(asked.Keep))
		return &reply[*privacy.Receipt]{receipt}, err
	}
	if asked.Email != "" || asked.UserID.text != "" || asked.Keep != "" {
		return nil, httperror.InvalidField("receipt", "Send a receipt alone.")
	}
	receipts, err := a.Eraser.Reapply(ctx, []privacy.Receipt{*asked.Receipt})
	if err != nil {
		return nil, err
	}
	return &reply[*privacy.Receipt]{&receipts[0]}, nil
}
