package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// versions compares today's wordings with those that earlier starts stored under store.WordingsEntry.
func (d Doctor) versions(stored string) (report Report) {
	var earlier []attempt.Wording
	if err := json.Unmarshal([]byte(cmp.Or(stored, "[]")), &earlier); err != nil {
		return Report{CheckWording.Fail("The stored history of wordings is damaged, so the server does not start: %v", err).
			WithFix("Give it the value that a backup has, with `assent repair %s --value`.", store.WordingsEntry)}
	}
	for _, list := range d.snapshot.Active {
		for _, today := range list.Wordings() {
			if slices.ContainsFunc(earlier, today.ReusesVersionOf) {
				const problem = "The consent_text of list %s (%s) has changed and its form_version %q has not, " +
					"so the ledger may record words that a reader never saw."
				report = append(report, CheckWording.Warn(problem, list.Key, today.Locale, today.FormVersion).
					WithFix("Give the list a new form_version in assent.toml, and in your own forms once they show the new text."))
			}
		}
	}
	return report
}

// versionsOfServer is versions for a running server, which does not call Storage.
func (d Doctor) versionsOfServer(ctx context.Context) Report {
	if d.Entries == nil {
		return nil
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	stored, err := d.Entries.Entry(ctx, store.WordingsEntry)
	if err != nil {
		return Report{CheckWording.Skip("The earlier wordings cannot be read: %v", err)}
	}
	return d.versions(stored)
}
