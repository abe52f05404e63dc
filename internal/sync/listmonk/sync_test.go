package listmonk_test

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/field"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
	"github.com/assent-mail/assent/internal/txn"
)

func TestOnlyConfirmedReadersReachListmonk(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy, dee := r.reader("ana"), r.reader("ben"), r.reader("cy"), r.reader("dee")
		odd := r.reader("o'hara%order%{é}")
		ana.join(news)
		ben.signUp("", news)
		cy.join(local)
		dee.importTo(tips)
		odd.join(news, tips)
		r.settle()
		ana.expect("+news", news)
		dee.expect("+tips", tips)
		odd.expect("+news +tips", news, tips)
		if ben.there() != nil || cy.there() != nil {
			r.Error("listmonk has somebody who confirmed none of its lists")
		}

		ana.leave(news)
		odd.leave(everything)
		r.settle()
		ana.expect("+news -news:api")
		odd.expect("+news +tips -:api")
		if ana.there().IsBlocklisted() || !odd.there().IsBlocklisted() {
			r.Error("exactly a global opt-out should blocklist")
		}

		ana.join(news)
		odd.join(tips)
		r.awaitPoll()
		ana.expect("+news -news:api +news", news)
		odd.expect("+news +tips -:api +tips", tips)
	})
}

func TestNamesAndFieldsJoinWhatListmonkHas(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy := r.reader("ana"), r.reader("ben"), r.reader("cy")
		r.site.Add(ben.email, "Ben Okri", map[string]any{"plan": "gold", "city": "Leeds"})
		r.site.SetStatus(r.site.Add(cy.email, "cy", nil), r.at[news], "unconfirmed")
		for p, name := range map[reader]string{ana: `Ana "<b>"`, ben: "Ben", cy: "Cyd"} {
			signup := p.signUp(name, news)
			r.check(r.app.Commits.Do(r.Context(), txn.Consent(p.address()), func(tx *txn.Tx) {
				// Only the city is a field of a list that the reader has at listmonk.
				tx.Subscriber(p.email).Fields = field.ValuesOf(map[string]string{
					"city": "Köln", "job": "cook", "health": "poor", "removed": "long ago",
				})
			}))
			p.press(signup)
		}
		r.settle()
		for p, want := range map[reader][]any{
			ana: {`Ana "<b>"`, map[string]any{"city": "Köln"}},
			ben: {"Ben Okri", map[string]any{"city": "Köln", "plan": "gold"}},
			cy:  {"Cyd", map[string]any{"city": "Köln"}},
		} {
			p.expect("+news", news)
			if got := []any{p.there().Name, p.there().Attributes}; !reflect.DeepEqual(got, want) {
				r.Errorf("%s has %v, want %v", p.email, got, want)
			}
		}
	})
}

func TestWhatReadersDoAtListmonkComesBackWithinAMinute(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy, dee, eve := r.reader("ana"), r.reader("ben"), r.reader("cy"), r.reader("dee"), r.reader("eve")
		for _, p := range []reader{ana, ben, cy, dee} {
			p.join(news, tips, local)
		}
		eve.join(news, local)
		r.settle()
		eve.leave(news)
		r.settle()
		time.Sleep(time.Minute) // Only what listmonk dates from now on looks recent.

		r.site.Unsubscribe(ana.there(), r.at[news])
		r.site.Blocklist(ben.there(), r.at[news])
		r.site.Bounce(cy.there())
		r.site.Blocklist(eve.there(), r.at[news])
		r.within(time.Minute, "the ledger has the opt-outs", func() bool {
			return !ana.subscriber().IsConfirmed(news) &&
				ben.subscriber().Unsubscribed && cy.subscriber().Unsubscribed && eve.subscriber().Unsubscribed
		})
		r.site.Wipe(dee.there())
		r.within(time.Minute, "the ledger has the deletion", func() bool { return dee.subscriber().Unsubscribed })
		r.awaitPoll()
		const joined = "+local +news +tips "
		ana.expect(joined+"-news:"+member.SourceUnsubscribed, tips)
		ben.expect(joined + "-:" + member.SourceBlocklisted)
		cy.expect(joined + "-:" + member.SourceBlocklisted)
		dee.expect(joined + "-:" + member.SourceDeleted)
		eve.expect("+local +news -news:api -:" + member.SourceBlocklisted)
	})
}

func TestABounceOrComplaintAtListmonkSuppressesUntilItIsLifted(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy := r.reader("ana"), r.reader("ben"), r.reader("cy")
		expect := func(want map[reader]consent.Suppression) {
			r.Helper()
			r.awaitPoll()
			for p, cause := range want {
				if got := p.subscriber(); got.Suppressed != cause || !got.Unsubscribed {
					r.Errorf("%s has %q and is suppressed as %q, want an opt-out and %q", p.email, p.story(), got.Suppressed, cause)
				}
			}
		}
		for _, p := range []reader{ana, ben, cy} {
			p.join(news)
		}
		r.awaitPoll()
		r.site.Bounce(ana.there())
		r.site.Complain(ben.there())
		r.site.Blocklist(cy.there(), r.at[news])
		expect(map[reader]consent.Suppression{ana: consent.Bounce, ben: consent.Complaint, cy: ""})

		ana.liftSuppression()
		expect(map[reader]consent.Suppression{ana: ""})
		ana.join(news)
		r.settle()
		ana.expect("+news -:"+member.SourceBlocklisted+" +news", news)
		r.site.Blocklist(ana.there(), r.at[news]) // listmonk still has the old bounce.
		expect(map[reader]consent.Suppression{ana: ""})
	})
}

func TestOnlyALaterConfirmationUndoesAnOptOutAtListmonk(t *testing.T) {
	withRig(t, func(r *rig) {
		early, late, imported, bounced := r.reader("early"), r.reader("late"), r.reader("imported"), r.reader("bounced")
		foreign := r.site.CreateList("single")
		for _, p := range []reader{early, late, imported, bounced} {
			r.site.SetStatus(r.site.Add(p.email, "", nil), r.at[news], "confirmed")
		}
		r.site.SetStatus(bounced.there(), foreign, "confirmed")
		r.site.Bounce(bounced.there())
		r.site.Unsubscribe(early.there(), r.at[news])
		r.site.Unsubscribe(imported.there(), r.at[news])
		late.join(news)
		time.Sleep(5 * time.Second)
		r.site.Unsubscribe(late.there(), r.at[news])
		early.join(news)
		imported.importTo(news)
		bounced.join(tips)
		r.start()
		r.settle()
		early.expect("+news", news)
		late.expect("+news -news:" + member.SourceUnsubscribed)
		imported.expect("+news -news:" + member.SourceUnsubscribed)
		bounced.expect("+tips -:" + member.SourceBlocklisted)

		bounced.join(tips)
		r.settle()
		bounced.expect("+tips -:"+member.SourceBlocklisted+" +tips", tips)
		if bounced.there().Gets(foreign) {
			r.Error("ending the blocklisting revived a list that the confirmation did not name")
		}
	})
}

// isWrite reports whether a request is a write whose body has the text.
func isWrite(request *http.Request, text string) bool {
	if request.Method == http.MethodGet {
		return false
	}
	body, _ := request.GetBody()
	content, _ := io.ReadAll(body)
	return strings.Contains(request.Method+" "+string(content), text)
}

// delayFirst loses the first write with the text, and returns a function that lets it land.
func (r *rig) delayFirst(text string, meanwhile ...func()) (land func()) {
	var held atomic.Pointer[http.Request]
	r.intercept(func(request *http.Request, pass http.RoundTripper) (*http.Response, error) {
		if isWrite(request, text) && held.CompareAndSwap(nil, request.Clone(r.Context())) {
			for _, happen := range meanwhile {
				happen()
			}
			return nil, errors.New("no answer")
		}
		return pass.RoundTrip(request)
	})
	return func() {
		r.within(time.Minute, "the write has been tried", func() bool { return held.Load() != nil })
		r.send(held.Load())
	}
}

// send passes on a request whose sender has given up.
func (r *rig) send(request *http.Request) {
	request.Body, _ = request.GetBody()
	if response, err := r.site.Options.Transport.RoundTrip(request); err == nil {
		response.Body.Close()
	}
}

func TestAWriteThatLandsLateOverwritesNoOptOut(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"add", "remove"} {
		t.Run(action, func(t *testing.T) {
			withRig(t, func(r *rig) {
				land := r.delayFirst(`"action":"` + action + `"`)
				r.start()
				ana := r.reader("ana")
				for _, step := range []func(){func() { ana.join(news) }, func() { ana.leave(news) }, func() { ana.join(news) }} {
					step()
					r.settle()
				}
				r.stop()
				r.site.Unsubscribe(ana.there(), r.at[news])
				land()
				r.start()
				r.awaitPoll()
				ana.expect("+news -news:api +news -news:" + member.SourceUnsubscribed)
			})
		})
	}
	t.Run("create", func(t *testing.T) {
		withRig(t, func(r *rig) {
			land := r.delayFirst("POST")
			r.start()
			ana := r.reader("ana")
			ana.join(news)
			time.Sleep(3 * time.Second)
			ana.leave(news)
			r.settle()
			land()
			r.awaitPoll()
			ana.expect("+news -news:api")
		})
	})
	t.Run("enable", func(t *testing.T) {
		withRig(t, func(r *rig) {
			land := r.delayFirst("PATCH")
			r.start()
			ana := r.reader("ana")
			for _, step := range []func(){func() { ana.join(news) }, func() { ana.leave(everything) }} {
				step()
				r.settle()
			}
			ana.join(news)
			time.Sleep(10 * time.Second)
			if !ana.there().IsBlocklisted() {
				r.Error("the write was repeated while the first try could still land")
			}
			r.stop()
			land()
			r.site.Blocklist(ana.there(), r.at[news])
			r.start()
			r.awaitPoll()
			ana.expect("+news -:api +news -:" + member.SourceBlocklisted)
		})
	})
}

func TestOurOwnOptOutDoesNotUndoAConfirmationThatOvertakesIt(t *testing.T) {
	withRig(t, func(r *rig) {
		ana, ben := r.reader("ana"), r.reader("ben")
		r.intercept(func(request *http.Request, pass http.RoundTripper) (*http.Response, error) {
			if isWrite(request, "unsubscribe") {
				ana.join(news)
			} else if strings.HasSuffix(request.URL.Path, "/blocklist") {
				ben.join(news)
			}
			return pass.RoundTrip(request)
		})
		r.start()
		ana.join(news)
		ben.join(news)
		r.settle()
		ana.leave(news)
		ben.leave(everything)
		r.awaitPoll()
		ana.expect("+news -news:api +news", news)
		ben.expect("+news -:api +news", news)
	})
}

func TestASuppressedAddressIsNotMailedAndKeepsItsConsent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana := r.reader("ana")
		ana.join(news, tips)
		r.settle()
		r.site.Unsubscribe(ana.there(), r.at[tips])
		ana.suppress()
		r.settle()
		story := "+news +tips -tips:" + member.SourceUnsubscribed
		ana.expect(story)
		ana.liftSuppression()
		r.settle()
		ana.expect(story, news)

		// The suppression is lifted while the removal is on its way, which then lands late.
		land := r.delayFirst(`"action":"remove"`, ana.liftSuppression)
		r.start()
		ana.suppress()
		time.Sleep(15 * time.Second)
		land()
		r.awaitPoll()
		ana.expect(story, news)
	})
}

func TestAnUnsubscribeDuringASuppressionOutlastsItsLift(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana := r.reader("ana")
		ana.join(news, tips)
		r.settle()
		ana.suppress()
		r.awaitPoll()
		ana.expect("+news +tips")
		r.stop()
		r.site.Unsubscribe(ana.there(), r.at[news])
		ana.liftSuppression()
		r.start()
		r.awaitPoll()
		ana.expect("+news +tips -news:"+member.SourceUnsubscribed, tips)
	})
}

func TestErasureDeletesAtListmonk(t *testing.T) {
	withRig(t, func(r *rig) {
		land := r.delayFirst("POST")
		r.start()
		ana, ben, cy, stranger := r.reader("ana"), r.reader("ben"), r.reader("cy"), r.reader("stranger")
		ana.join(news)
		time.Sleep(3 * time.Second)
		ana.erase()
		time.Sleep(3 * time.Second)
		land()

		ben.join(news, tips)
		cy.join(news)
		r.site.Add(stranger.email, "", nil)
		r.within(time.Minute, "both are there", func() bool { return ben.there() != nil && cy.there() != nil })
		r.stop()
		ben.erase()
		ben.join(tips)
		stranger.erase()
		r.start()
		r.settle()
		ben.expect("+tips", tips)
		if ana.there() != nil || stranger.there() != nil {
			r.Error("somebody who was erased is still at listmonk")
		}

		r.configure(news, 0)
		r.configure(tips, 0)
		cy.erase()
		r.configure(news, r.at[news].ID)
		r.start()
		r.within(time.Minute, "an erasure from while nothing was synced has been made up for", func() bool { return cy.there() == nil })
	})
}

func TestAnUnsubscribeIsNotDeletedWithAnEarlierErasuresSubscriber(t *testing.T) {
	withRig(t, func(r *rig) {
		r.start()
		ana, ben, cy := r.reader("ana"), r.reader("ben"), r.reader("cy")
		for _, each := range []reader{ana, ben, cy} {
			each.join(news)
		}
		r.settle()
		r.stop()
		r.site.Blocklist(cy.there(), r.at[news])
		time.Sleep(5 * time.Second)
		for _, each := range []reader{ana, ben, cy} {
			each.erase()
			each.join(tips)
		}
		ana.join(news)
		time.Sleep(5 * time.Second)
		r.site.Unsubscribe(ana.there(), r.at[news])
		r.site.Blocklist(ben.there(), r.at[news])
		r.start()
		r.settle()
		ana.expect("+tips +news -news:listmonk:unsubscribed", tips)
		ben.expect("+tips -:listmonk:blocklisted")
		cy.expect("+tips", tips)
	})
}
