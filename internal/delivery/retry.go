package delivery

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// NotSent tells the operator why a retry sent no mail.
type NotSent string

const (
	notSentVerification NotSent = "the verification's link cannot be sent any more, and only your app can ask for a new one"
	notSentConfirmed    NotSent = "the reader has confirmed since"
	notSentAgain        NotSent = "the provider reports that it was sent"
	notSentLeft         NotSent = "the reader has unsubscribed since"
	notSentReplaced     NotSent = "a newer mail has taken its place"
	notSentSuppressed   NotSent = "mail to the address was stopped after a bounce or a spam report"
	notSentBlocked      NotSent = "the address is blocked in the settings"
	notSentErased       NotSent = "the reader is no longer on record"
	notSentNoList       NotSent = "the list has been archived"
	notSentNoWelcome    NotSent = "the list no longer has a welcome mail"
)

// ReadersOfWelcomes returns the subscribers that the welcome jobs are for, by ID.
// It takes no locks, because a welcome is checked again when it is sent.
func (s *Jobs) ReadersOfWelcomes(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]*consent.Subscriber, error) {
	var ids []uuid.UUID
	for _, job := range jobs {
		if job.Kind == store.WelcomeJob {
			ids = append(ids, job.SubjectID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := s.Store.SubscribersByID(ctx, ids)
	readers := map[uuid.UUID]*consent.Subscriber{}
	for _, reader := range found {
		readers[reader.ID] = reader
	}
	return readers, err
}

// Retry makes a dead or waiting job due now. If that would send no mail, it says why and leaves the job unchanged.
func (s *Jobs) Retry(tx *txn.Tx, job *store.Job, readers map[uuid.UUID]*consent.Subscriber) NotSent {
	switch {
	case store.IsMail(job):
		return s.retryMail(tx, job)
	case job.Kind == store.WelcomeJob:
		if why := s.whyNoWelcome(job, readers[job.SubjectID]); why != "" {
			return why
		}
		if job.IsDead() || tx.Now.Sub(job.CreatedAt) > welcomeLife {
			job = renewWelcome(tx, job)
			job.CreatedAt, job.OutcomeUnknown = tx.Now, false
		}
	}
	makeDue(tx, job)
	return ""
}

func (s *Jobs) retryMail(tx *txn.Tx, job *store.Job) NotSent {
	a := tx.AttemptOf(job)
	if a == nil {
		return notSentErased
	}
	_, _, damage := s.Attempts.OpenPayload(job)
	isSendable := damage == nil && isToSend(a, job, tx.Now)
	switch {
	case s.Blocked.Blocks(a.Address):
		return notSentBlocked
	case s.Subscribers.IsSuppressed(tx, a.Address):
		return notSentSuppressed
	case a.Status == attempt.Consumed:
		return notSentConfirmed
	case a.IsReportedSent():
		return notSentAgain
	case isSendable && (!job.IsDead() || a.Flow == attempt.Verification):
		makeDue(tx, job)
		return ""
	case a.Flow == attempt.Verification:
		return notSentVerification
	}
	return s.sendFreshLink(tx, job, a)
}

// sendFreshLink reissues a signup, for the lists that still wait for it.
func (s *Jobs) sendFreshLink(tx *txn.Tx, job *store.Job, signup *attempt.Attempt) NotSent {
	subscriber := tx.Subscriber(signup.Address.Key)
	lists := subscriber.StillOpen(signup)
	if len(lists) == 0 {
		return whyNotOpen(subscriber, signup)
	}
	lists = s.Lists.StillOffered(lists)
	if len(lists) == 0 {
		return notSentNoList
	}
	tx.DeleteJob(job.ID)
	s.Attempts.Reissue(tx, signup, lists)
	if !job.IsDead() {
		signup.MarkGivenUp(withLastProblem(waitedAndReissued, job), job.OutcomeUnknown, tx.Now)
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

// makeDue queues a job to run now.
func makeDue(tx *txn.Tx, job *store.Job) {
	if job.IsDead() {
		job.Tries = 0
	}
	job.State, job.RunAt, job.PausedSender = store.Ready, tx.Now, ""
	if a := tx.AttemptOf(job); a != nil {
		a.MarkWaiting(job.Problem, false, job.OutcomeUnknown, tx.Now)
	}
	tx.QueueJob(job)
}
