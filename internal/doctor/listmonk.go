package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/lists"
)

// The checks of listmonk.
const (
	CheckListmonk     Check = "listmonk"
	CheckListmonkList Check = "listmonk_list"
)

func (d Doctor) listmonk(ctx context.Context) Report {
	if d.Config.Listmonk.URL == "" {
		return nil
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	client := listmonk.New(listmonk.Options{URL: d.Config.Listmonk.URL, APIKey: d.Config.Listmonk.APIKey, UserAgent: "assent"})
	defer client.Close()
	found, failure := client.Lists(ctx)
	if failure == nil { // Of all the sync's queries, this one asks the most of listmonk's database.
		_, failure = client.HasChecksum(ctx, 0)
	}
	if failure != nil {
		return Report{CheckListmonk.Fail("Nothing is synced to listmonk: %s.", strings.TrimRight(failure.Reason, ".")).
			WithFix("Set ASSENT_LISTMONK_URL to listmonk's root URL, and ASSENT_LISTMONK_API_KEY to the user:token "+
				"of an API user whose role has %s.", strings.Join(listmonk.Permissions, ", "))}
	}
	report := Report{CheckListmonk.Pass("listmonk answers, and its API user has the permissions that the sync needs.")}
	for _, list := range d.snapshot.Synced {
		if list.ListmonkListID != 0 {
			report = append(report, judgeListmonkList(list, found))
		}
	}
	return report
}

func judgeListmonkList(list *lists.List, found []listmonk.List) Finding {
	i := slices.IndexFunc(found, func(there listmonk.List) bool { return there.ID == list.ListmonkListID })
	switch {
	case i < 0:
		return CheckListmonkList.Fail("listmonk has no list %d, so list %s is not synced.", list.ListmonkListID, list.Key).
			WithFix("Set the list's listmonk_list_id to the ID that listmonk shows for the list.")
	case found[i].Type == "public":
		return CheckListmonkList.Warn("List %s goes to %q, which is public, so listmonk's own form "+
			"can add readers for whom Assent has no proof.", list.Key, found[i].Name).
			WithFix("Make the list private at listmonk.")
	}
	return CheckListmonkList.Pass("List %s goes to %q at listmonk.", list.Key, found[i].Name)
}
