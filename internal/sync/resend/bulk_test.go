package resend_test

import (
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
)

const (
	upload     = "POST /contacts/imports"
	importTime = 40 * time.Second
)

var crowdSize = flag.Int("readers", 250, "how many readers to import in TestAnImportCostsARequestForEachHundredReaders")

// await lets time pass until something is so.
func (r *rig) await(what string, isSo func() bool) {
	r.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !isSo(); r.wait(tick) {
		if time.Now().After(deadline) {
			r.Fatalf("it never happens that %s", what)
		}
	}
}

func (r *rig) awaitUpload() {
	r.Helper()
	r.start()
	r.await("a file is sent", func() bool { return r.count(upload) > 0 })
}

// With -readers and -v, this also measures. The time is virtual, and so is what Resend's rate allows.
func TestAnImportCostsARequestForEachHundredReaders(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{ImportTime: 10 * time.Second}, func(r *rig) {
		r.fake.SetEndpoint(resendtest.Endpoint{})
		all, left := crowd(*crowdSize), crowd(*crowdSize + *crowdSize/5)[*crowdSize:]
		r.importRows(into(news), slices.Concat([]string{all[0] + `,"Ana, ""the"" first",active,`}, rowsOf("active", all[1:]...), rowsOf("unsubscribed", left...))...)
		began := time.Now()
		for r.start(); ; r.wait(time.Second) {
			counts, err := r.db.JobCounts(r.Context())
			if r.check(err); len(counts) == 0 || time.Since(began) > time.Hour {
				break
			}
		}
		r.Logf("%d readers and %d who left: %d requests, %d files, %s", len(all), len(left), r.fake.RequestCount(), r.count(upload), time.Since(began))
		if missed := slices.IndexFunc(all, func(email string) bool { return !r.fake.WouldSend(email, news.topic, news.segment) }); missed >= 0 {
			r.Errorf("%s is not in the list", all[missed])
		}
		if first, _ := r.fake.Contact(all[0]); first.FirstName != `Ana, "the" first` || r.fake.ContactCount() != len(all) {
			r.Errorf("Resend has %+v among %d", first, r.fake.ContactCount())
		}
		if got, most := r.fake.RequestCount(), len(all)/100+25*r.count(upload); got > most {
			r.Errorf("it took %d requests, want at most %d", got, most)
		}
	})
}

func TestEveryImportedReaderArrivesWhateverBecomesOfTheFile(t *testing.T) {
	t.Parallel()
	onUpload := func(fault resendtest.Fault) func(*rig) {
		return func(r *rig) { r.fake.Script(fault.On(http.MethodPost, "/contacts/imports")) }
	}
	for name, c := range map[string]struct {
		unknowns      resendtest.Unknowns
		before, after func(*rig)
		// creates are those one by one.
		files, creates int
	}{
		"all goes well":        {files: 1},
		"imports not offered":  {unknowns: resendtest.Unknowns{NoImports: true}, creates: 8},
		"topics ignored":       {unknowns: resendtest.Unknowns{IgnoreImportTopics: true}, files: 1},
		"segments ignored":     {unknowns: resendtest.Unknowns{IgnoreImportSegments: true}, files: 1},
		"refused":              {before: onUpload(resendtest.Error(http.StatusUnprocessableEntity, "validation_error", "No.")), files: 1, creates: 8},
		"throttled":            {before: onUpload(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Slow.")), files: 2},
		"answer lost":          {before: onUpload(resendtest.Drop().AfterEffect()), files: 1},
		"arrives late":         {before: onUpload(resendtest.Drop().LandsAfter(longestLanding)), files: 1},
		"never arrives":        {before: onUpload(resendtest.ServerError()), files: 2},
		"none ever arrives":    {before: func(r *rig) { r.fake.StartOutage(resendtest.ServerError().On(http.MethodPost, "/contacts/imports")) }, files: 3, creates: 8},
		"fails halfway":        {before: func(r *rig) { r.fake.FailNextImport() }, files: 1, creates: 4},
		"a row is refused":     {before: func(r *rig) { r.fake.Block(crowd(1)[0]) }, files: 1, creates: 1},
		"a crash":              {after: func(r *rig) { r.crash() }, files: 1},
		"a crash while asking": {before: onUpload(resendtest.Stall().AfterEffect()), after: func(r *rig) { r.crash() }, files: 1},
		"two replicas":         {before: func(r *rig) { r.start(); r.startReplica() }, files: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withRig(t, resendtest.Options{Unknowns: c.unknowns, ImportTime: 4 * time.Second, RateLimit: 100}, func(r *rig) {
				if c.before != nil {
					c.before(r)
				}
				if r.carryOver(news, crowd(8)...); c.after != nil {
					r.awaitUpload()
					c.after(r)
				}
				r.settle()
				r.reconcile() // it would take a topic that only passed for joined as left
				r.settle()
				r.wantAll(crowd(8), news)
				if files, posts := r.count(upload), r.requestsSince(0); files != c.files ||
					len(slices.DeleteFunc(posts, func(made string) bool { return made != "POST /contacts" })) != c.creates {
					r.Errorf("want %d files and %d creates in %q", c.files, c.creates, r.requestsSince(0))
				}
			})
		})
	}
}

func TestWhoeverLeavesWhileTheFileIsAtResendStaysOut(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]resendtest.Fault{"answered": {}, "answer lost": resendtest.Drop().AfterEffect()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withRig(t, resendtest.Options{ImportTime: importTime}, func(r *rig) {
				r.fake.Script(fault.On(http.MethodPost, "/contacts/imports"))
				all := crowd(10)
				r.carryOver(news, all...)
				r.awaitUpload()
				r.leave(all[0], news.list)
				r.leave(all[1], everything)
				for i, keep := range []store.Keep{store.KeepFingerprint, store.KeepNothing} {
					_, err := r.app.Eraser.Erase(r.Context(), all[2+i], "", keep)
					r.check(err)
				}
				// A listing that fails must not hold up the opt-outs.
				r.fake.StartOutage(resendtest.Unavailable().On(http.MethodGet, "/contacts"))
				r.wait(importTime + 10*time.Second)
				r.wantAll(all[:4])
				r.fake.EndOutage()
				r.settle()
				r.wantAll(all[:4])
				if r.wantAll(all[4:], news); r.fake.ContactCount() != 8 || r.count("DELETE /contacts/"+all[2]) > 4 {
					r.Errorf("Resend has %d contacts after %q", r.fake.ContactCount(), r.requestsSince(0))
				}
			})
		})
	}
}

func TestARowThatResendSkipsDoesNotPassForWritten(t *testing.T) {
	t.Parallel()
	for _, joins := range []bool{false, true} {
		withRig(t, resendtest.Options{ImportTime: importTime, RateLimit: 100, Unknowns: resendtest.Unknowns{SkippedRowsJoin: joins}}, func(r *rig) {
			all := crowd(30) // so that the samples miss the skipped rows
			r.carryOver(news, all...)
			r.awaitUpload()
			r.fake.CreateContacts(resendtest.Contact{Unsubscribed: true}, all[2])
			r.fake.CreateContacts(resendtest.Contact{}, all[3])
			r.settle()
			r.reconcile()
			r.settle()
			if r.wantOnly(all[2]); joins {
				r.wantOnly(all[3], news)
			} else {
				r.wantUnclear(news, all[3])
			}
			r.wantAll(all[4:], news)
		})
	}
}

func TestReadersGoAheadOfAnImportsBacklog(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		const ben = "ben@reader.test"
		r.join(ben, news.list)
		r.settle()
		all := crowd(60)
		r.fake.CreateContacts(resendtest.Contact{Topics: map[string]bool{news.topic: true}}, all...)
		stayed, left := all[:30], all[30:]
		r.importRows(into(news), append(rowsOf("active", stayed...), rowsOf("unsubscribed", left...)...)...)
		r.await("the backlog is under way", func() bool { return r.count("PATCH") > 3 })

		before := r.fake.RequestCount()
		r.join(ana, news.list)
		r.join(stayed[29], tips.list)
		r.leave(ben, news.list)
		r.await("the readers are served", func() bool {
			return r.fake.WouldSend(ana, news.topic, news.segment) && r.fake.WouldSend(stayed[29], tips.topic, "") && !r.fake.WouldSend(ben, "", news.segment)
		})
		if made := r.requestsSince(before); len(made) > 18 {
			r.Errorf("they waited for the backlog: %q", made)
		}
		r.await("the last opt-out is written", func() bool {
			return !slices.ContainsFunc(left, func(email string) bool { return r.fake.WouldSend(email, news.topic, "") })
		})
		if joined := slices.DeleteFunc(r.requestsSince(before), func(made string) bool { return !strings.HasPrefix(made, "POST /contacts/") }); len(joined) > 5 {
			r.Errorf("%d imported opt-ins went ahead of its opt-outs", len(joined))
		}
		if r.eligibility(left[0], news.list) != consent.LeftTheList {
			r.Error("an opt-out is not on record")
		}
	})
}
