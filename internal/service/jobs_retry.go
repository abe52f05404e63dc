package service

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// NotSent tells the operator why a retry sent no mail.
type NotSent string

const (
	notSentVerification NotSent = "the verification's link cannot be sent any more, and only your app can ask for a new one"
	notSentConfirmed    NotSent = "the reader has confirmed since"
	notSentLeft         NotSent = "the reader has unsubscribed since"
	notSentReplaced     NotSent = "a newer mail has taken its place"
	notSentSuppressed   NotSent = "mail to the address was stopped after a bounce or a spam report"
	notSentBlocked      NotSent = "the address is blocked in the settings"
	notSentErased       NotSent = "the reader is no longer on record"
	notSentNoList       NotSent = "the list is no longer in the settings"
	notSentNoWelcome    NotSent = "the list no longer has a welcome mail"
)

// readersOfWelcomes are by their IDs. They are read without locks, as a welcome is checked again when it is sent.
func (s *Service) readersOfWelcomes(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]*consent.Subscriber, error) {
	var ids []uuid.UUID
	for _, job := range jobs {
		if job.Kind == WelcomeJob {
			ids = append(ids, job.SubjectID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := s.store.SubscribersByID(ctx, ids)
	readers := map[uuid.UUID]*consent.Subscriber{}
	for _, reader := range found {
		readers[reader.ID] = reader
	}
	return readers, err
}

// retry runs a dead or waiting job now. If that would send no mail, it says why, and leaves the job listed as it is.
func (s *Service) retry(st *state, job *store.Job, readers map[uuid.UUID]*consent.Subscriber) NotSent {
	switch {
	case isMail(job):
		return s.retryMail(st, job)
	case job.Kind == WelcomeJob:
		if why := s.whyNoWelcome(job, readers[job.SubjectID]); why != "" {
			return why
		}
		if job.IsDead() || st.Now.Sub(job.CreatedAt) > welcomeLife {
			job = st.renewWelcome(job)
			job.CreatedAt, job.InDoubt = st.Now, false
		}
	}
	st.ready(job)
	return ""
}

func (s *Service) retryMail(st *state, job *store.Job) NotSent {
	a := st.Attempts[job.SubjectID]
	if a == nil {
		return notSentErased
	}
	_, _, damage := s.openPayload(job)
	isSendable := damage == nil && a.NextStep(job.InDoubt, st.Now) == attempt.Send
	switch {
	case s.settings.Blocked.Blocks(a.Address):
		return notSentBlocked
	case s.isSuppressed(st, a.Address):
		return notSentSuppressed
	case a.Status == attempt.Consumed:
		return notSentConfirmed
	case isSendable && (!job.IsDead() || a.Flow == attempt.Verification):
		st.ready(job)
		return ""
	case a.Flow == attempt.Verification:
		return notSentVerification
	}
	return s.sendFreshLink(st, job, a)
}

// sendFreshLink issues a signup anew, for the lists that still wait for it.
func (s *Service) sendFreshLink(st *state, job *store.Job, signup *attempt.Attempt) NotSent {
	request, subscriber := signup.Request, st.Subscribers[signup.Address.Key]
	request.Lists = subscriber.StillOpen(signup)
	if len(request.Lists) == 0 {
		return whyNotOpen(subscriber, signup)
	}
	request.Lists = slices.DeleteFunc(request.Lists, func(wording attempt.Wording) bool { return s.list(wording.List) == nil })
	if len(request.Lists) == 0 {
		return notSentNoList
	}
	st.finish(job.ID)
	st.openSignup(s.newDraft(), request, signup.Lifetime())
	if !job.IsDead() {
		signup.MarkGivenUp(withLastProblem(waitedAndReissued, job), job.InDoubt, st.Now)
	}
	return ""
}

func whyNotOpen(subscriber *consent.Subscriber, signup *attempt.Attempt) NotSent {
	switch {
	case subscriber == nil:
		return notSentErased
	case len(subscriber.Unanswered(signup)) > 0:
		return notSentReplaced
	case slices.ContainsFunc(signup.ListKeys(), subscriber.IsConfirmed):
		return notSentConfirmed
	}
	return notSentLeft
}
