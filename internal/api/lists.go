package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

func (a *api) registerLists() {
	route(a, access.Read, "GET /v1/lists", http.StatusOK, "list-lists", "List the newsletters", a.listLists, notAudited)
	route(a, access.Read, "GET /v1/lists/{key}", http.StatusOK, "get-list", "Read a list", a.getList, notAudited)
	route(a, access.Manage, "PUT /v1/lists/{key}", http.StatusOK, "save-list", "Create or replace a list", a.saveList)

	responses := a.huma.OpenAPI().Paths["/v1/lists/{key}"].Put.Responses
	responses["201"] = &huma.Response{
		Description: "The list, which is new.", Headers: responses["200"].Headers, Content: responses["200"].Content,
	}
}

// ListSettings is lists.Settings as the API describes it. Go converts between the two only while their fields agree.
type ListSettings struct {
	Key           string `json:"key" required:"false" doc:"Lower-case letters, digits, - and _. A request may leave it out."`
	Name          string `json:"name"`
	ConsentText   string `json:"consent_text" doc:"What a reader agrees to."`
	FormVersion   string `json:"form_version" required:"false" doc:"Leave it out, and it is made whenever the wording changes."`
	PolicyVersion string `json:"policy_version" doc:"Your name for the privacy policy that is in force."`
	PolicyURL     string `json:"policy_url,omitempty"`
	Locale        string `json:"locale,omitempty" doc:"The language of name and consent_text. By default the site's."`

	Translations map[string]lists.Translation `json:"translations,omitempty" doc:"By language tag."`

	AskFirstName bool          `json:"ask_first_name" required:"false"`
	Fields       []lists.Field `json:"fields,omitempty" doc:"Extra text that a signup asks for."`
	Offers       []lists.Offer `json:"offers,omitempty" doc:"Downloads that a form can promise."`
	PendingURL   string        `json:"pending_url,omitempty" doc:"Your own page after a signup."`
	ConfirmedURL string        `json:"confirmed_url,omitempty" doc:"Your own page after a confirmation."`

	From            string `json:"from,omitempty" doc:"By default ASSENT_FROM."`
	ReplyTo         string `json:"reply_to,omitempty"`
	LinkLifetime    string `json:"link_lifetime,omitempty" doc:"A duration such as 48h. By default 30m."`
	RemindAfter     string `json:"remind_after,omitempty" doc:"A duration. Without it there is no reminder."`
	WelcomeTemplate string `json:"welcome_template,omitempty" doc:"welcome for the built-in mail, or a template of yours."`
	WelcomeText     string `json:"welcome_text,omitempty" doc:"Plain text. With it, a welcome mail is sent."`

	ResendTopicID   string `json:"resend_topic_id,omitempty"`
	ResendSegmentID string `json:"resend_segment_id,omitempty"`
	ListmonkListID  int    `json:"listmonk_list_id,omitempty"`

	Archived bool `json:"archived" required:"false" doc:"It takes no signups. Its readers stay, and can still leave."`
}

// Newsletter is a list, in a request as in an answer.
type Newsletter struct {
	ListSettings
	ManagedInFile bool `json:"managed_in_file" required:"false" doc:"It is in assent.toml. Ignored in a request."`
}

func showList(list *lists.List) Newsletter {
	return Newsletter{ListSettings(list.Settings), list.InFile}
}

func (a *api) listLists(ctx context.Context, in *Paging) (*reply[List[Newsletter]], error) {
	if err := a.Lists.Refresh(ctx); err != nil {
		return nil, err
	}
	all := a.Lists.Current().All
	last := slices.IndexFunc(all, func(list *lists.List) bool { return list.Key == in.After })
	if last < 0 && in.After != "" {
		return nil, errBadCursor
	}
	return listOf(all[last+1:], in.Limit, showList, func(list *lists.List) string { return list.Key }), nil
}

type getListInput struct {
	Key string `path:"key"`
}

type listReply struct {
	Status int
	ETag   string `header:"ETag" doc:"Pass it as If-Match."`
	Body   Newsletter
}

func replyWith(list *lists.List, status int) *listReply {
	return &listReply{status, `"` + strconv.Itoa(list.Revision) + `"`, showList(list)}
}

func (a *api) getList(ctx context.Context, in *getListInput) (*listReply, error) {
	if err := a.Lists.Refresh(ctx); err != nil {
		return nil, err
	}
	list := a.Lists.Get(in.Key)
	if list == nil {
		return nil, store.ErrNotFound
	}
	return replyWith(list, http.StatusOK), nil
}

type saveListInput struct {
	Key         string `path:"key"`
	IfMatch     string `header:"If-Match" doc:"The ETag that you read, or \"0\" for a new list. If it has changed, nothing is saved."`
	IfNoneMatch string `header:"If-None-Match" doc:"Send * to create the list only if there is none."`
	Connect     string `query:"connect" enum:"resend" doc:"Create the topic and the segment that the list lacks."`
	Body        Newsletter
}

func (in *saveListInput) edit() (lists.Edit, error) {
	edit := lists.Edit{Settings: lists.Settings(in.Body.ListSettings)}
	if in.Body.Key != "" && in.Body.Key != in.Key {
		return edit, httperror.InvalidField("key", "key must be that of the path. A list's key never changes.")
	}
	edit.Settings.Key = in.Key
	switch {
	case in.IfNoneMatch == "*" && in.IfMatch == "":
		edit.Revision = new(0)
		return edit, nil
	case in.IfNoneMatch != "":
		return edit, httperror.InvalidField("If-None-Match", "If-None-Match must be *, and cannot go with If-Match.")
	case in.IfMatch == "":
		return edit, nil
	}
	// A proxy that compresses answers marks their tags as weak.
	revision, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(in.IfMatch, "W/"), `"`))
	if err != nil {
		return edit, httperror.InvalidField("If-Match", "If-Match must be the ETag of an earlier answer.")
	}
	edit.Revision = &revision
	return edit, nil
}

func (a *api) saveList(ctx context.Context, in *saveListInput) (*listReply, error) {
	edit, err := in.edit()
	if err != nil {
		return nil, err
	}
	save := a.ListEditor.Save
	if in.Connect != "" {
		save = a.ResendLists.Save
	}
	saved, err := save(ctx, edit)
	switch problems, isRefused := errors.AsType[lists.Problems](err); {
	case isRefused:
		return nil, httperror.InvalidField(problems[0].Field, problems.Error())
	case errors.Is(err, resendsync.ErrNotConnected):
		return nil, httperror.New(http.StatusFailedDependency, "provider_failed", err.Error())
	case err != nil:
		return nil, err
	case saved.Created:
		return replyWith(saved.List, http.StatusCreated), nil
	}
	return replyWith(saved.List, http.StatusOK), nil
}
