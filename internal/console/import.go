package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/transfer/dates"
)

const progressEvery = 500 * time.Millisecond

type importPage struct {
	Lists []*lists.List
	transfer.ImportOptions
	// Into is the form's choice of list.
	Into    string
	Outcome importOutcome
}

// AnyTopic says that some list has a topic at Resend.
func (p *importPage) AnyTopic() bool {
	return slices.ContainsFunc(p.Lists, func(list *lists.List) bool { return list.ResendTopicID != "" })
}

// AllAre reports whether a state was chosen for all the files.
func (p *importPage) AllAre(state string) bool { return slices.Contains(p.Status, state) }

func (c *Console) showImport(v *visit) error {
	return c.show(v, "import", &importPage{Lists: c.Lists.Current().Active})
}

// ownLists is the form's choice of list for Assent's own export. No list has such a key.
const ownLists = "*"

func importOptions(v *visit) transfer.ImportOptions {
	return transfer.ImportOptions{
		Options: transfer.Options{
			List:   strings.TrimPrefix(v.field("list"), ownLists),
			Status: v.r.PostForm[transfer.OptionStatus], Map: v.r.PostForm[transfer.OptionMap],
			Columns:   v.r.PostForm[transfer.OptionColumn],
			DateOrder: dates.Order(v.field(transfer.OptionDateOrder)), Encoding: v.field(transfer.OptionEncoding),
			Timezone: strings.TrimSpace(v.field("timezone")),
		},
		ConsentSource: v.field("consent_source"), DryRun: v.field("do") != "import",
	}
}

// importFiles sends its page a piece at a time: the form, the progress as it is made, and the outcome.
func (c *Console) importFiles(v *visit) error {
	var sent upload
	defer sent.Close()
	if err := sent.receive(v); err != nil {
		return err
	} else if len(sent.files) == 0 {
		return httperror.InvalidField("files", "Choose a file to import.")
	}
	page := &importPage{Lists: c.Lists.Current().Active, ImportOptions: importOptions(v), Into: v.field("list")}
	what := "Import "
	if page.DryRun {
		what = "Preview an import of "
	}
	into := cmp.Or(c.Lists.Get(page.List), &lists.List{Settings: lists.Settings{Name: "the lists named in the export"}})
	what += counted(len(sent.files), "file") + " into " + into.Name
	// The box is hidden for a list without a topic, but may have been ticked for another.
	page.JoinTopic = v.field("join_topic") != "" && into.ResendTopicID != ""
	if page.JoinTopic {
		what += ", switching its topic on at Resend"
	}
	if err := c.record(v, what, uuid.Nil); err != nil {
		return err
	}

	framed, out, lastProgress := c.frame(v, page), httplimit.NewTransfer(v.w, v.r), time.Now()
	send := func(piece string, dot any) {
		if err := c.templates["import"]().ExecuteTemplate(out, piece, dot); err != nil && v.ctx.Err() == nil {
			c.Log.WarnContext(v.ctx, "a part of the import's page was not sent", "error", err)
		}
		_ = http.NewResponseController(v.w).Flush() // a browser that has gone ends the context
	}
	startPage(v, http.StatusOK)
	send("before", framed)
	send("progress", progress{DryRun: page.DryRun})
	page.Progress = func(at transfer.ImportProgress) {
		if time.Since(lastProgress) > progressEvery {
			send("progress", progress{at, page.DryRun})
			lastProgress = time.Now()
		}
	}
	report, err := c.Importer.Import(v.ctx, sent.files, page.ImportOptions)
	page.Outcome = c.outcomeOfImport(v.ctx, report, err)
	send("after", framed)
	return nil
}

type progress struct {
	transfer.ImportProgress
	DryRun bool
}
