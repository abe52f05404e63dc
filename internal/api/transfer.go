package api

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

func (a *api) registerTransfer() {
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	route(a, access.Manage, "POST /v1/imports", http.StatusOK, "import",
		"Carry a list over from a file, which is the body", a.importFile)
	// The body is declared after registration, because the framework would otherwise read it all into memory.
	a.huma.OpenAPI().Paths["/v1/imports"].Post.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": file},
	}
	route(a, access.Read, "GET /v1/exports/{what}", http.StatusOK, "export",
		"Stream the subscribers or the ledger", a.export, func(operation *huma.Operation) {
			operation.Responses = map[string]*huma.Response{
				"200": {Content: map[string]*huma.MediaType{"text/csv": file, "application/jsonl": file}},
			}
		})
}

type importInput struct {
	List          string   `query:"list" doc:"It can be left out if there is only one. Without it, Assent's own export goes to the lists that it names."`
	ConsentSource string   `query:"consent_source" doc:"Where the active readers agreed. Without it, none is carried over."`
	Status        []string `query:"status,explode" doc:"STATE, or FILE=STATE for one file of a zip or sheet of a workbook: the state of rows that show none. All states but confirmed also apply to active rows; nothing overrides an opt-out."`
	Map           []string `query:"map,explode" doc:"WORD=STATE, for a status word or a note that is not known."`
	Column        []string `query:"column,explode" doc:"NAME=ROLE, for a column that is not understood, or NAME=field:KEY to keep it as the list's field."`
	Timezone      string   `query:"timezone" doc:"The zone of times that have none. The default is UTC."`
	DateOrder     string   `query:"date_order" enum:"day-first,month-first"`
	Encoding      string   `query:"encoding" doc:"A WHATWG label, such as windows-1252, for a file that is not UTF-8."`
	Filename      string   `query:"filename" maxLength:"255" doc:"Mailchimp's files are told apart by their names."`
	JoinTopic     bool     `query:"join_topic" doc:"The file shows everyone who has left the list's topic at Resend, so opt the others in even where it reads opt_out."`
	DryRun        bool     `query:"dry_run"`

	request    *http.Request
	connection *httplimit.Transfer
}

// Resolve takes the body unread.
func (in *importInput) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	in.request, in.connection = r, httplimit.NewTransfer(w, r)
	return nil
}

func (a *api) importFile(ctx context.Context, in *importInput) (*reply[*transfer.ImportReport], error) {
	defer in.connection.ExpectAnswer()
	if in.request.ContentLength > sheet.MaxBytes {
		return nil, httperror.TooLarge()
	} else if strings.HasPrefix(in.request.Header.Get("Content-Type"), "multipart/") {
		return nil, httperror.New(http.StatusUnsupportedMediaType, "unsupported_media_type",
			"Send the file itself as the body, not in a form.")
	}
	content, size, err := sheet.Hold(in.connection)
	if _, ofDisk := errors.AsType[*fs.PathError](err); errors.Is(err, sheet.ErrTooLarge) {
		return nil, httperror.TooLarge()
	} else if ofDisk {
		return nil, err
	} else if err != nil {
		return nil, httplimit.CutOffUpload()
	}
	defer content.Close()
	in.connection.Received()

	report, err := a.Importer.Import(ctx, []transfer.File{{Name: cmp.Or(in.Filename, "upload"), Content: content, Size: size}},
		transfer.ImportOptions{
			Options: transfer.Options{
				List: in.List, Status: in.Status, Map: in.Map, Columns: in.Column,
				Timezone: in.Timezone, DateOrder: dates.Order(in.DateOrder), Encoding: in.Encoding,
			},
			ConsentSource: in.ConsentSource, JoinTopic: in.JoinTopic, DryRun: in.DryRun,
		})
	return &reply[*transfer.ImportReport]{report}, importProblem(err)
}

// questionCodes give the error code of a refused import, by the first question that it raises.
var questionCodes = map[string]string{
	transfer.OptionEncoding: "unreadable_file", transfer.OptionColumn: "unclear_column", transfer.OptionMap: "unknown_words",
	transfer.OptionStatus: "status_required", transfer.OptionDateOrder: "date_order_required",
}

func importProblem(err error) error {
	refuse := func(code string) *httperror.Problem {
		return httperror.New(http.StatusUnprocessableEntity, code, err.Error())
	}
	asked, isOpen := errors.AsType[*transfer.QuestionsError](err)
	switch option, ofOption := errors.AsType[*transfer.OptionError](err); {
	case ofOption:
		return httperror.InvalidField(strings.ReplaceAll(option.Option, "-", "_"), err.Error())
	case isOpen:
		problem := refuse(questionCodes[asked.Open()[0].Option])
		problem.Questions = asked.Open()
		return problem
	case errors.Is(err, transfer.ErrNeedsConsentSource):
		return refuse("consent_source_required")
	case errors.Is(err, sheet.ErrTooLarge):
		return httperror.TooLarge()
	case errors.As(err, new(*transfer.FileError)):
		return refuse("unreadable_file")
	}
	return err
}

type exportInput struct {
	What   string `path:"what" enum:"subscribers,ledger"`
	Format string `query:"format" enum:"csv,jsonl" default:"csv"`
	SubscriberFilters
}

func (a *api) export(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
	options := transfer.ExportOptions{
		What: transfer.Exportable(in.What), Format: transfer.Format(in.Format), Search: in.search(),
	}
	options.LinkOrigin = a.linkOrigin(ctx)
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		r, w := humago.Unwrap(stream)
		out := httplimit.NewTransfer(w, r)
		defer out.ExpectAnswer()
		w.Header().Set("Content-Type", transfer.ExportTypes[options.Format])
		w.Header().Set("Content-Disposition", `attachment; filename="`+in.What+"."+in.Format+`"`)
		if _, err := a.Exporter.Export(ctx, out, options); err != nil {
			problem := httperror.Of(ctx, a.Log, err)
			if out.Wrote() {
				// This drops the connection, so that no client mistakes a partial export for a complete one.
				panic(http.ErrAbortHandler)
			}
			w.Header().Del("Content-Disposition")
			problem.Write(w)
		}
	}}, nil
}
