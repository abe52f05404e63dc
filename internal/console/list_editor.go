package console

import (
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// listEditor creates, edits and archives lists.
type listEditor struct{ *shell }

func (p *listEditor) routes() []route {
	return []route{
		get("/lists/new", access.Manage, p.showNew),
		get("/lists/{key}/edit", access.Manage, p.showExisting),
		post("/lists/save", access.Manage, p.save),
		postQuery("/lists/preview", access.Manage, p.preview),
		post("/lists/archive", access.Manage, p.archive),
	}
}

type listEditorPage struct {
	*settingsForm
	// List is nil for a new one.
	List *lists.List
}

func (p *listEditor) canConnect() bool { return p.ResendLists.Client != nil }

func (p *listEditor) showNew(v *visit) error {
	form := p.listForm(lists.Settings{PolicyVersion: p.Commits.Now().UTC().Format("2006-01-02")}, 0, true)
	if connect := form.control(connectControl); connect != nil {
		connect.Value = ticked(true)
	}
	return p.show(v, "list_editor", listEditorPage{settingsForm: form})
}

// latest returns a list as it is stored now, even if another replica has only just changed it.
func (p *listEditor) latest(v *visit, key string) (*lists.List, error) {
	if err := p.Lists.Refresh(v.ctx); err != nil {
		return nil, err
	}
	list := p.Lists.Get(key)
	if list == nil {
		return nil, store.ErrNotFound
	}
	return list, nil
}

func (p *listEditor) showExisting(v *visit) error {
	list, err := p.latest(v, v.r.PathValue("key"))
	if err != nil {
		return err
	}
	if list.InFile {
		return p.redirect(v, "/lists", warning(sentence(lists.ErrManagedInFile.Error())))
	}
	return p.show(v, "list_editor", listEditorPage{p.listForm(list.Settings, list.Revision, false), list})
}

// posted reads the editor's form. The old list is nil if the form is for a new one.
func (p *listEditor) posted(v *visit) (edit lists.Edit, old *lists.List, err error) {
	edit = lists.Edit{Settings: listSettings(v.r.PostForm), Revision: new(v.revision())}
	if v.field("list") == "" {
		return edit, nil, p.Lists.Refresh(v.ctx)
	}
	old, err = p.latest(v, v.field("list"))
	if err == nil {
		edit.Settings.Key, edit.Settings.Archived = old.Key, old.Archived
	}
	return edit, old, err
}

// check adds to the editor's rules the one that only this form can break.
func (p *listEditor) check(edit lists.Edit) (*lists.List, error) {
	list, err := p.ListEditor.Check(edit)
	problems, isRefused := errors.AsType[lists.Problems](err)
	if (err == nil || isRefused) && edit.Settings.WelcomeText != "" && edit.Settings.WelcomeTemplate == "" {
		return nil, append(problems, lists.Problem{
			Field: "welcome_template", Message: "there is a welcome text; choose Yes to send it, or empty it",
		})
	}
	return list, err
}

func (p *listEditor) save(v *visit) error {
	edit, old, err := p.posted(v)
	if err != nil {
		return err
	}
	save := p.ListEditor.Save
	if v.field(connectControl) != "" {
		save = p.ResendLists.Save
	}
	v.describe("Save the list "+edit.Settings.Key, uuid.Nil)
	var saved lists.Saved
	_, err = p.check(edit)
	if err == nil {
		saved, err = save(v.ctx, edit)
	}
	if err != nil {
		return p.showRefused(v, edit, old, err)
	}
	text := "“" + saved.List.Name + "” is saved."
	if old != nil && old.FormVersion != saved.List.FormVersion {
		text += " Its new wording has the version " + saved.List.FormVersion + "."
	}
	return p.redirect(v, "/lists", success(text))
}

// showRefused shows the form again as it was typed, unless the error is none that the operator can mend there.
func (p *listEditor) showRefused(v *visit, edit lists.Edit, old *lists.List, refusal error) error {
	form, status := p.listForm(edit.Settings, *edit.Revision, old == nil), http.StatusUnprocessableEntity
	for _, name := range []string{"welcome_template", "listmonk_list_id", connectControl} {
		if c := form.control(name); c != nil {
			c.Value = v.field(name)
		}
	}
	isTaken := errors.Is(refusal, lists.ErrChangedMeanwhile) || errors.Is(refusal, lists.ErrManagedInFile)
	switch problems, hasProblems := errors.AsType[lists.Problems](refusal); {
	case hasProblems:
		form.showProblems(problems)
	case errors.Is(refusal, resendsync.ErrNotConnected):
		form.showProblems(lists.Problems{{
			Field: connectControl, Message: refusal.Error() + "; try again, or untick this to save the list without",
		}})
	case isTaken && old == nil:
		form.showProblems(lists.Problems{{Field: "key", Message: "another list has this key; choose a new one"}})
	case errors.Is(refusal, lists.ErrChangedMeanwhile):
		theirs, err := p.latest(v, old.Key)
		if err != nil {
			return err
		}
		form.showConflict(p.listForm(theirs.Settings, theirs.Revision, false))
		old, status = theirs, http.StatusConflict
	default:
		return refusal
	}
	return p.showWith(v, status, "list_editor", listEditorPage{form, old})
}

// archive also opens an archived list again. It changes no other setting, so it needs no revision from the form.
func (p *listEditor) archive(v *visit) error {
	list, err := p.latest(v, v.field("list"))
	if err != nil {
		return err
	}
	edit := lists.Edit{Settings: list.Settings, Revision: &list.Revision}
	edit.Settings.Archived = v.field("archived") != ""
	action, result := "Open the list ", "takes signups again."
	if edit.Settings.Archived {
		action, result = "Archive the list ", "is archived. It takes no signups, and its readers can still leave."
	}
	v.describe(action+list.Key, uuid.Nil)
	_, err = p.ListEditor.Save(v.ctx, edit)
	if problems, isRefused := errors.AsType[lists.Problems](err); isRefused {
		return p.redirect(v, "/lists/"+list.Key+"/edit", warning("Nothing was changed. Correct this first: "+problems.Error()))
	} else if err != nil {
		return err
	}
	return p.redirect(v, "/lists", success("“"+list.Name+"” "+result))
}
