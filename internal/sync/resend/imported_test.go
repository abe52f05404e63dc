package resend_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

func (r *rig) importRows(options transfer.ImportOptions, rows ...string) *transfer.ImportReport {
	r.Helper()
	file := "email,first_name,status,confirmed_at\n" + strings.Join(rows, "\n")
	options.ConsentSource = "the old form"
	report, err := r.app.Importer.Import(r.Context(), []transfer.File{{Name: "old.csv", Content: strings.NewReader(file), Size: int64(len(file))}}, options)
	r.check(err)
	return report
}

func into(p place) transfer.ImportOptions {
	return transfer.ImportOptions{Options: transfer.Options{List: p.list}}
}

func rowsOf(status string, emails ...string) (rows []string) {
	for _, email := range emails {
		rows = append(rows, email+",,"+status+",")
	}
	return rows
}

func (r *rig) carryOver(p place, emails ...string) *transfer.ImportReport {
	r.Helper()
	return r.importRows(into(p), rowsOf("active", emails...)...)
}

func (r *rig) approve(p place, emails ...string) *transfer.ImportReport {
	r.Helper()
	options := into(p)
	options.JoinTopic = true
	return r.importRows(options, rowsOf("active", emails...)...)
}

func crowd(size int) (emails []string) {
	for i := range size {
		emails = append(emails, fmt.Sprintf("old%d@reader.test", i))
	}
	return emails
}

func (r *rig) wantAll(emails []string, lists ...place) {
	r.Helper()
	for _, email := range emails {
		r.wantOnly(email, lists...)
	}
}

func (r *rig) jobOf(email string) *store.Job {
	r.Helper()
	subscriber, err := r.app.Subscribers.ByEmail(r.Context(), email)
	r.check(err)
	job, err := r.app.Contacts.SyncJobOf(r.Context(), subscriber.ID)
	r.check(err)
	return job
}

// wantUnclear wants neither side changed, and the operator told.
func (r *rig) wantUnclear(p place, emails ...string) {
	r.Helper()
	for _, email := range emails {
		if job := r.jobOf(email); job == nil || job.Kind != store.UnclearJob || !job.IsDead() || !strings.Contains(job.Problem, "--join-topic") {
			r.Errorf("the job of %s is %+v, want a dead one that names the way on", email, job)
		}
		if r.eligibility(email, p.list) != consent.Eligible || r.fake.WouldSend(email, p.topic, "") || r.fake.WouldSend(email, "", p.segment) {
			r.Errorf("%s was withdrawn, or given the topic or segment", email)
		}
	}
}

func (r *rig) count(request string) (n int) {
	for _, made := range r.requestsSince(0) {
		if strings.HasPrefix(made, request) {
			n++
		}
	}
	return n
}

func (r *rig) remakeTopic(topic resendtest.Topic) {
	topic.ID = news.topic
	r.fake.DeleteTopic(topic.ID)
	r.fake.CreateTopic(topic)
}

func TestAnImportLeavesEveryOptOutAtResendStanding(t *testing.T) {
	t.Parallel()
	const leftTopic, leftAll, leftInCapitals, leftOnSecond, stayed = "a@reader.test", "b@reader.test", "c@reader.test", "d@reader.test", "e@reader.test"
	for _, hidden := range []bool{false, true} {
		withRig(t, resendtest.Options{Unknowns: resendtest.Unknowns{HideUntouchedTopics: hidden, SkippedRowsJoin: true}}, func(r *rig) {
			r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{news.topic: false}}, leftTopic, "C@Reader.test", "D@reader.test")
			r.fake.CreateContacts(resendtest.Contact{Unsubscribed: true}, leftAll)
			r.fake.CreateContacts(resendtest.Contact{}, leftOnSecond)
			r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{news.topic: true}}, stayed)
			all := append(crowd(6), leftTopic, leftAll, leftInCapitals, leftOnSecond, stayed)
			r.carryOver(news, all...)
			for range 2 {
				r.settle()
				r.wantAll(append(crowd(6), stayed), news)
				r.wantUnclear(news, leftTopic, leftInCapitals, leftOnSecond)
				r.wantOnly(leftAll)
				if held, _ := r.fake.Contact(leftAll); !held.Unsubscribed || r.fake.ContactCount() != 12 || r.fake.WouldSend("C@Reader.test", news.topic, "") {
					r.Errorf("an opt-out was undone, or a second contact made: %+v among %d", held, r.fake.ContactCount())
				}
				r.reconcile()
			}
			if report := r.carryOver(news, all...); report.Unclear != 3 || report.Syncing != 0 {
				r.Errorf("the second run reports %+v", report)
			}
		})
	}
}

func TestContactsThatExistJoinOnlyATopicThatNobodyCanHaveLeft(t *testing.T) {
	t.Parallel()
	fresh := func(r *rig) { r.remakeTopic(resendtest.Topic{CreatedAt: time.Now()}) }
	for name, c := range map[string]struct {
		unknowns resendtest.Unknowns
		prepare  func(*rig)
		joins    bool
	}{
		"new":                       {prepare: fresh, joins: true},
		"new since the last issue":  {prepare: func(r *rig) { r.fake.Broadcast(""); r.wait(time.Second); fresh(r) }, joins: true},
		"new, and another was sent": {prepare: func(r *rig) { fresh(r); r.fake.Broadcast(foreignTopic) }, joins: true},
		"old, but not listed":       {unknowns: resendtest.Unknowns{HideUntouchedTopics: true}, prepare: func(*rig) {}, joins: true},
		"old":                       {prepare: func(*rig) {}},
		"public":                    {prepare: func(r *rig) { r.remakeTopic(resendtest.Topic{CreatedAt: time.Now(), Public: true}) }},
		"sent":                      {prepare: func(r *rig) { fresh(r); r.fake.Broadcast(news.topic) }},
		"perhaps sent":              {unknowns: resendtest.Unknowns{HideBroadcastTopics: true}, prepare: func(r *rig) { fresh(r); r.fake.Broadcast(foreignTopic) }},
		"given to somebody":         {prepare: func(r *rig) { fresh(r); r.fake.JoinTopic(ana, news.topic); r.wait(longestLag) }},
		"broadcasts unreadable": {prepare: func(r *rig) {
			fresh(r)
			r.fake.StartOutage(resendtest.Error(http.StatusForbidden, "invalid_permission", "No.").On("", "/broadcasts"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withRig(t, resendtest.Options{Unknowns: c.unknowns}, func(r *rig) {
				all := append(crowd(2), ana)
				r.fake.CreateContacts(resendtest.Contact{}, all...)
				c.prepare(r)
				r.carryOver(news, all...)
				if r.settle(); !c.joins {
					r.wantUnclear(news, crowd(2)...)
					if report := r.approve(news, all...); report.Syncing < 2 || report.Unclear != 0 {
						r.Errorf("the operator's word gives %+v", report)
					}
					r.settle()
				}
				r.wantAll(all, news)
			})
		})
	}
}

func TestTheOperatorsApprovalLiftsNoGlobalOptOut(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{Unsubscribed: true}, ana)
		r.fake.CreateContacts(resendtest.Contact{}, crowd(1)...)
		r.approve(news, append(crowd(1), ana)...)
		r.settle()
		r.wantOnly(ana)
		r.wantAll(crowd(1), news)
	})
}

func TestAnUnclearReaderWhoJoinsOrLeavesIsClearAgain(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		all := crowd(3)
		r.fake.CreateContacts(resendtest.Contact{}, all...)
		r.carryOver(news, all...)
		r.settle()
		r.fake.JoinTopic(all[0], news.topic)
		r.fake.TakeWebhooks()
		r.fake.JoinTopic(all[1], news.topic)
		r.leave(all[2], news.list)
		r.settle()
		r.wantOnly(all[1], news)
		r.reconcile()
		r.settle()
		r.wantOnly(all[0], news)
		if r.wantOnly(all[2]); slices.ContainsFunc(all, func(email string) bool { return r.jobOf(email) != nil }) {
			r.Error("a job is left")
		}
	})
}

func TestAFilesDateNeverOutweighsAnOptOutThatIsReportedLate(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{news.topic: true}}, ana)
		r.fake.LeaveTopic(ana, news.topic)
		r.wait(time.Minute)
		r.importRows(into(news), ana+",,active,"+time.Now().UTC().Format(time.RFC3339))
		r.settle()
		r.wantOnly(ana)
	})
}

func TestOnlyADeletionSinceTheImportWithdrawsIt(t *testing.T) {
	t.Parallel()
	const bo = "bo@reader.test"
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{}, ana, bo)
		r.fake.DeleteContact(ana)
		r.wait(time.Second)
		r.carryOver(news, ana, bo)
		r.wait(time.Second)
		r.fake.DeleteContact(bo)
		r.settle()
		r.wantOnly(ana, news)
		r.wantOnly(bo)
	})
}

func TestARestoreWithdrawsNoImportedReaderAndOverwritesNone(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{news.topic: false}}, ana)
		r.approve(news, ana)
		r.reconcile()
		r.check(r.app.Restorer.ResetSyncs(r.Context(), func(int) {}))
		r.settle()
		r.wantUnclear(news, ana)
	})
}

func TestAFirstNameReachesAContactThatExists(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		const renamed, same, nameless, keeps, gets = "a@reader.test", "b@reader.test", "c@reader.test", "d@reader.test", "e@reader.test"
		r.fake.CreateContacts(resendtest.Contact{FirstName: "Old"}, renamed, same, nameless, keeps)
		r.fake.CreateContacts(resendtest.Contact{}, gets)
		for email, name := range map[string]string{renamed: "Zoë", same: "Old", nameless: ""} {
			r.press(r.signUpAs(name, email, news.list))
		}
		r.importRows(into(offers), keeps+",Filed,active,", gets+",Filed,active,")
		r.fake.Script(resendtest.ServerError().On(http.MethodPatch, "/contacts/*"))
		r.settle()
		r.wantAll([]string{renamed, same, nameless}, news)
		for email, want := range map[string]string{renamed: "Zoë", same: "Old", nameless: "Old", keeps: "Old", gets: "Filed"} {
			if got, _ := r.fake.Contact(email); got.FirstName != want {
				r.Errorf("%s is called %q, want %q", email, got.FirstName, want)
			}
		}
		var bodies []string
		for _, request := range r.fake.Requests() {
			if request.Method == http.MethodPatch && request.Status == http.StatusOK && !strings.HasSuffix(request.Path, "/topics") {
				bodies = append(bodies, string(request.Body))
			}
		}
		if slices.Sort(bodies); !slices.Equal(bodies, []string{`{"first_name":"Filed"}`, `{"first_name":"Zoë"}`}) {
			r.Errorf("the contacts were changed by %q", bodies)
		}
	})
}
