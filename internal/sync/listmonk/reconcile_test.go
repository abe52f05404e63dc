package listmonk_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

func TestReconciliationMendsOptOutsAndLeavesTheOperatorsTargetingAlone(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		revived, takenOff, gone, byHand := r.reader("revived"), r.reader("taken-off"), r.reader("gone"), r.reader("by-hand")
		for _, p := range []reader{revived, takenOff, gone} {
			p.join(news)
		}
		r.settle()
		revived.leave(news)
		r.settle()
		r.stop()
		r.site.SetStatus(revived.there(), r.at[news], "confirmed")
		r.site.TakeOff(takenOff.there(), r.at[news])
		r.site.Unsubscribe(gone.there(), r.at[news])
		r.site.SetStatus(r.site.Add(byHand.email, "", nil), r.at[news], "confirmed")
		byHand.signUp("", news)

		for _, dryRun := range []bool{true, false} {
			got := r.reconcile(dryRun)
			counts := []int{got.Subscribers, got.Drifted, got.MissingMembers, got.Left, got.UnknownMembers, got.NotWritten}
			if !slices.Equal(counts, []int{3, 1, 1, 1, 1, 0}) || dryRun != (len(r.jobs(store.Ready)) == 0) {
				r.Errorf("dry run %t: reported %+v, and queued %d jobs", dryRun, got, len(r.jobs(store.Ready)))
			}
		}
		r.start()
		r.awaitPoll()
		revived.expect("+news -news:api")
		takenOff.expect("+news")
		gone.expect("+news -news:" + member.SourceUnsubscribed)
		byHand.expect("", news)
	})
}

func TestAWrongListIDNamesTheSettingAndLosesNoConsent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy := r.reader("ana"), r.reader("ben"), r.reader("cy")
		ana.join(news)
		cy.join(news)
		r.settle()
		r.configure(news, 1<<30)
		r.start()
		ben.join(news, tips)
		cy.leave(news)
		r.awaitPoll()
		ben.expect("+news +tips", tips)
		dead := r.jobs(store.Dead)
		if len(dead) != 3 || !strings.Contains(dead[0].Problem, "listmonk_list_id of list news") {
			r.Errorf("got %d dead jobs, want 3 that name the setting", len(dead))
		}

		r.configure(news, r.at[news].ID)
		r.start()
		r.awaitPoll()
		ana.expect("+news", news)
		ben.expect("+news +tips", news, tips)
		cy.expect("+news -news:api")

		// The operator deletes the list, tidies away those who are on none, and makes another.
		r.site.DeleteList(r.at[news])
		r.site.Wipe(ana.there())
		r.awaitPoll()
		r.at[news] = r.site.CreateList("double")
		r.configure(news, r.at[news].ID)
		r.start()
		r.awaitPoll()
		ana.expect("+news", news)
		ben.expect("+news +tips", news, tips)
		if dead := r.jobs(store.Dead); len(dead) > 0 {
			r.Errorf("a job is still dead: %s", dead[0].Problem)
		}
	})
}

func TestNobodyCountsAsDeletedBecauseListmonkCannotBeSeen(t *testing.T) {
	withRig(t, func(r *rig) {
		blindKey := r.site.CreateAPIKey("lists:get_all", "lists:manage_all", "subscribers:get", "subscribers:manage", "subscribers:sql_query")
		// Another installation has lists with the same IDs, and none of the subscribers.
		other := listmonktest.InMemory(r)
		for list := other.CreateList("single"); list.ID < r.at[tips].ID; {
			list = other.CreateList("single")
		}
		var trouble atomic.Value
		r.intercept(func(request *http.Request, pass http.RoundTripper) (*http.Response, error) {
			switch request = request.Clone(request.Context()); trouble.Load() {
			case "permission":
				request.Header.Set("Authorization", "token "+blindKey)
			case "other site":
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"data": {}}`))}, nil
			case "other listmonk":
				request.Header.Set("Authorization", "token "+listmonktest.APIKey)
				pass = other.Options.Transport
			}
			return pass.RoundTrip(request)
		})
		r.start()
		for kind, problem := range map[string]string{
			"permission": "lacks subscribers:get_all", "other site": "ASSENT_LISTMONK_URL", "other listmonk": "",
		} {
			p := r.reader(strings.ReplaceAll(kind, " ", "-"))
			trouble.Store("")
			p.join(news)
			r.awaitPoll()
			trouble.Store(kind)
			p.join(tips)
			r.within(time.Minute, kind+" is reported, or filled", func() bool {
				jobs := r.jobs(store.Ready)
				return problem == "" && other.Reader(p.email).Gets(r.at[news]) ||
					problem != "" && slices.ContainsFunc(jobs, func(job *store.Job) bool { return strings.Contains(job.Problem, problem) })
			})
			trouble.Store("")
			r.awaitPoll()
			p.expect("+news +tips", news, tips)
		}
	})
}

func TestARestoredStateOverwritesNoLaterOptOut(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben := r.reader("ana"), r.reader("ben")
		ana.join(news)
		ben.join(news)
		r.settle()
		ana.leave(news)
		ben.leave(everything)
		r.awaitPoll()
		r.stop()
		ana.join(news)
		ben.join(news)

		// This is the backup. The server that was lost went on to add both again, and both then left at listmonk.
		time.Sleep(3 * time.Second)
		if failure := listmonk.New(r.site.Options).Enable(r.Context(), ben.there().ID); failure != nil {
			r.Fatal(failure)
		}
		r.site.SetStatus(ana.there(), r.at[news], "confirmed")
		r.site.Unsubscribe(ana.there(), r.at[news])
		r.site.Blocklist(ben.there(), r.at[news])

		r.check(r.app.Restorer.ResetSyncs(r.Context(), func(int) {}))
		r.start()
		r.settle()
		ana.expect("+news -news:api +news -news:" + member.SourceUnsubscribed)
		ben.expect("+news -:api +news -:" + member.SourceBlocklisted)
	})
}

func TestADamagedStateBlocksNoOptOut(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana := r.reader("ana")
		ana.join(news, tips)
		r.settle()
		r.stop()
		r.check(r.db.SetEntry(r.Context(), "listmonk poll", "{"))
		r.check(r.app.Commits.Do(r.Context(), txn.Consent(ana.address()), func(tx *txn.Tx) {
			tx.SetSyncState(tx.Subscriber(ana.email), "listmonk", `{"lists": 7}`)
		}))
		r.site.Unsubscribe(ana.there(), r.at[tips])
		r.start()
		r.within(time.Minute, "the ledger has the opt-out", func() bool { return !ana.subscriber().IsConfirmed(tips) })
		ana.leave(news)
		r.settle()
		ana.expect("+news +tips -tips:" + member.SourceUnsubscribed + " -news:api")
	})
}
