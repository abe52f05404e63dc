package lists

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/txn"
)

// StoreFile is for a server's start. It stores a copy of the file's lists, so that none is lost when the file
// drops it, and today's wordings, so that a form that still shows them after a change is understood.
func (c *Catalog) StoreFile(ctx context.Context) error {
	var relabelled []attempt.Wording
	var replaced []string
	err := c.change(ctx, txn.Scope{}, func(tx *txn.Tx, saved *stored) (changed bool, _ error) {
		joined := c.File.join(saved)
		for _, list := range c.File.Lists {
			if problems := list.ConflictsWith(joined.Synced); problems != nil {
				return false, fmt.Errorf("the list %s in the settings file: %w", list.Key, problems)
			}
		}
		relabelled, replaced = nil, nil
		for _, list := range joined.Active {
			relabelled = append(relabelled, rememberWordings(tx, list)...)
		}
		for _, list := range c.File.Lists {
			if slices.ContainsFunc(saved.Lists, func(kept storedList) bool { return kept.Key == list.Key && !kept.FromFile }) {
				replaced = append(replaced, list.Key)
			}
			changed = saved.put(list.Settings, true) || changed
		}
		return changed, nil
	})
	for _, key := range replaced {
		c.Log.Warn("a list in the settings file has replaced the one that was saved in the console or by the API", "list", key)
	}
	for _, wording := range relabelled {
		c.Log.Warn("consent_text has changed and form_version has not, "+
			"so forms that state that version are taken to show the new text", "list", wording.List)
	}
	return err
}

// put adds or replaces a list, and reports whether that changes anything.
func (s *stored) put(settings Settings, fromFile bool) bool {
	i := slices.IndexFunc(s.Lists, func(list storedList) bool { return list.Key == settings.Key })
	if i < 0 {
		s.Lists = append(s.Lists, storedList{settings, 1, fromFile})
		return true
	}
	if s.Lists[i].FromFile == fromFile && reflect.DeepEqual(s.Lists[i].Settings, settings) {
		return false
	}
	s.Lists[i] = storedList{settings, s.Lists[i].Revision + 1, fromFile}
	return true
}
