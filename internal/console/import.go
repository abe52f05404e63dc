package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/web"
)

const progressEvery = 500 * time.Millisecond

type importPage struct {
	Lists []config.List
	service.ImportOptions
	Outcome importOutcome
}

// AnyTopic says that some list has a topic at Resend.
func (p *importPage) AnyTopic() bool {
	return slices.ContainsFunc(p.Lists, func(list config.List) bool { return list.ResendTopicID != "" })
}

func (c *Console) showImport(v *visit) error {
	return c.show(v, "import", &importPage{Lists: c.Config.Lists})
}

func importOptions(v *visit) service.ImportOptions {
	// A question that was left open comes back empty.
	answers := func(name string) []string {
		return slices.DeleteFunc(v.r.PostForm[name], func(answer string) bool { return answer == "" })
	}
	return service.ImportOptions{
		Options: transfer.Options{
			List: v.field("list"), Status: transfer.State(v.field("status")), Map: answers("map"), Columns: answers("column"),
			Timezone: strings.TrimSpace(v.field("timezone")), DateOrder: transfer.DateOrder(v.field("date_order")),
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
		return web.InvalidField("files", "Choose a file to import.")
	}
	page := &importPage{Lists: c.Config.Lists, ImportOptions: importOptions(v)}
	what := "Import "
	if page.DryRun {
		what = "Preview an import of "
	}
	into := cmp.Or(c.Config.List(page.List), &config.List{Name: "a list"})
	what += counted(len(sent.files), "file") + " into " + into.Name
	// The box is hidden for a list without a topic, but may have been ticked for another.
	if page.JoinTopic = v.field("join_topic") != "" && into.ResendTopicID != ""; page.JoinTopic {
		what += ", switching its topic on at Resend"
	}
	if err := c.record(v, what, uuid.Nil); err != nil {
		return err
	}

	framed, out, told := c.frame(v, page), web.NewTransfer(v.w, v.r), time.Now()
	send := func(piece string, dot any) {
		if err := c.templates["import"].ExecuteTemplate(out, piece, dot); err != nil && v.ctx.Err() == nil {
			c.Log.WarnContext(v.ctx, "a part of the import's page was not sent", "error", err)
		}
		_ = http.NewResponseController(v.w).Flush() // a browser that has gone ends the context
	}
	startPage(v, http.StatusOK)
	send("before", framed)
	send("progress", progress{DryRun: page.DryRun})
	page.Progress = func(at service.ImportProgress) {
		if time.Since(told) > progressEvery {
			send("progress", progress{at, page.DryRun})
			told = time.Now()
		}
	}
	report, err := c.Service.Import(v.ctx, sent.files, page.ImportOptions)
	page.Outcome = c.outcomeOfImport(v.ctx, report, err)
	send("after", framed)
	return nil
}

type progress struct {
	service.ImportProgress
	DryRun bool
}
