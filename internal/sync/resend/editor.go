package resend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/resend"
)

// connectTimeout leaves a request the time to save the list afterwards.
const connectTimeout = 7 * time.Second

// ErrNotConnected starts the error of an edit that was not saved, because Resend made no topic or no segment.
var ErrNotConnected = errors.New("the list could not be connected to Resend")

// ListEditor saves lists that are to be kept in step at Resend.
type ListEditor struct {
	Editor *lists.Editor
	// Client is nil without an API key.
	Client *resend.Client
}

// Save is the editor's, but first gives the list a topic and a segment. One that it has already, it keeps.
func (e *ListEditor) Save(ctx context.Context, edit lists.Edit) (lists.Saved, error) {
	if err := e.Editor.Catalog.Refresh(ctx); err != nil {
		return lists.Saved{}, err
	}
	current := e.Editor.Catalog.Current()
	old := current.Get(edit.Settings.Key)
	if old != nil {
		edit.Settings.ResendTopicID = cmp.Or(edit.Settings.ResendTopicID, old.ResendTopicID)
		edit.Settings.ResendSegmentID = cmp.Or(edit.Settings.ResendSegmentID, old.ResendSegmentID)
	}
	// Nothing is made at Resend for an edit that will be refused.
	checked, err := e.Editor.Check(edit)
	switch {
	case err != nil:
		return lists.Saved{}, err
	case edit.IsStale(old):
		return lists.Saved{}, lists.ErrChangedMeanwhile
	case e.Client == nil:
		return lists.Saved{}, fmt.Errorf("%w: ASSENT_RESEND_API_KEY is not set", ErrNotConnected)
	}
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	connected, err := Connect(connecting, e.Client, checked.Settings, current.All)
	if err != nil {
		return lists.Saved{}, fmt.Errorf("%w: %v", ErrNotConnected, err)
	}
	edit.Settings.ResendTopicID, edit.Settings.ResendSegmentID = connected.ResendTopicID, connected.ResendSegmentID
	return e.Editor.Save(ctx, edit)
}
