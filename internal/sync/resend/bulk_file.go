package resend

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

const (
	// rowSamples is how many of a file's contacts are read to see what it gave them.
	rowSamples = 5
	// slowFile is when the job starts to say what it waits for.
	slowFile = 10 * time.Minute
)

func (b *bulkRun) sendFile(
	ctx, finishing context.Context, lists []string, subscribers []*contact.Subscriber,
) *outbox.Failure {
	earlier, offered, failure := b.imports(ctx, resend.ForImport)
	if failure != nil {
		return failure
	}
	if !offered {
		b.giveUpFiles("Resend does not offer this team its import")
		return nil
	}
	file := bulkFile{MadeAt: b.contacts.Commits.Now(), Lists: lists, Targets: b.targetsStamp()}
	if len(earlier) > 0 {
		file.LastImport = earlier[0].ID
	}
	if err := b.beginFile(ctx, file, subscribers); err != nil {
		return sync.OwnFailure(err)
	}
	return once(ctx, b.client, resend.ForImport, func(turn *resend.Turn) *outbox.Failure {
		return b.upload(finishing, turn)
	})
}

// upload is never repeated: Resend takes no idempotency key for it.
func (b *bulkRun) upload(ctx context.Context, turn *resend.Turn) *outbox.Failure {
	// The time runs from before the file is stored as sent, so a process that is suspended in between sends nothing.
	requesting, cancel := context.WithTimeout(ctx, contact.StepTime)
	defer cancel()
	file := &b.round.File
	members, err := b.members(requesting)
	if err != nil {
		return sync.OwnFailure(err)
	}
	var rows []resend.ImportRow
	for _, s := range members {
		if contact.StillWants(s, file.Lists) {
			rows = append(rows, resend.ImportRow{Email: s.Address.Wire(), FirstName: s.FirstName})
		}
	}
	file.SentAt, file.Rows = b.contacts.Commits.Now(), len(rows)
	if err := b.save(ctx, ""); err != nil {
		return sync.OwnFailure(err)
	}
	var failure *outbox.Failure
	if len(rows) > 0 {
		topics, segments := b.targets.TopicsAndSegments(file.Lists)
		file.ImportID, failure = turn.CreateImport(requesting, rows, segments, topics)
	}
	if file.ImportID == "" && (failure == nil || !failure.OutcomeUnknown) {
		file.Never, file.EndedAt = true, b.contacts.Commits.Now()
	}
	if failure != nil && resend.IsDenial(failure) {
		b.giveUpFiles(failure.Reason)
		failure = nil
	}
	if err := b.save(ctx, ""); err != nil {
		return sync.OwnFailure(err)
	}
	return failure
}

func (b *bulkRun) giveUpFiles(why string) {
	b.log.Warn("imported subscribers go to Resend one by one", "problem", why)
	b.round.FailedFiles = maxFailedFiles
}

func (b *bulkRun) imports(
	ctx context.Context, priority resend.Priority,
) (imports []resend.Import, offered bool, failure *outbox.Failure) {
	failure = once(ctx, b.client, priority, func(turn *resend.Turn) (failure *outbox.Failure) {
		imports, offered, failure = turn.Imports(ctx)
		return failure
	})
	return imports, offered, failure
}

// awaitFile asks as urgently as an opt-out, since those that the file lands on are written again only once it has ended.
func (b *bulkRun) awaitFile(ctx context.Context) *outbox.Failure {
	file := &b.round.File
	if file.SentAt.IsZero() { // If this is a backup, it may have been sent since.
		file.SentAt = b.contacts.Commits.Now()
	}
	outbox.Sleep(ctx, bulkPoll)
	asked := b.contacts.Commits.Now()
	maybeOurs, failure := b.findFile(ctx)
	if failure != nil {
		return failure
	}
	mayStillArrive := file.ImportID == "" && asked.Before(contact.LandedBy(file.SentAt))
	if mayStillArrive || slices.ContainsFunc(maybeOurs, func(i resend.Import) bool { return !i.Ended() }) {
		if asked.Sub(file.SentAt) > slowFile {
			sent := file.SentAt.Format(time.RFC3339)
			return sync.OwnFailure(b.save(ctx, "Resend has yet to finish the contact import that it was sent at "+sent))
		}
		return sync.OwnFailure(b.save(ctx, ""))
	}
	file.Never = len(maybeOurs) == 0
	if len(maybeOurs) == 1 {
		counts := maybeOurs[0].Counts
		file.Whole = maybeOurs[0].Completed() && counts.Total == file.Rows && counts.Created+counts.Failed == file.Rows
	}
	if file.Never || len(maybeOurs) == 1 && !maybeOurs[0].Completed() {
		b.round.FailedFiles++
	}
	return sync.OwnFailure(b.endFile(ctx))
}

// findFile gives, for a file whose ID is not known, all of the team's imports since it was made.
func (b *bulkRun) findFile(ctx context.Context) (maybeOurs []resend.Import, failure *outbox.Failure) {
	file := b.round.File
	if file.ImportID != "" {
		failure = once(ctx, b.client, resend.ForOptOut, func(turn *resend.Turn) *outbox.Failure {
			ours, failure := turn.Import(ctx, file.ImportID)
			if ours != nil {
				maybeOurs = []resend.Import{*ours}
			}
			return failure
		})
		if failure != nil || maybeOurs != nil {
			return maybeOurs, failure
		}
		b.round.File.ImportID = ""
	}
	all, offered, failure := b.imports(ctx, resend.ForOptOut)
	if failure == nil && !offered { // Nothing more can be learnt about it.
		return []resend.Import{{Status: "failed"}}, nil
	}
	if last := slices.IndexFunc(all, func(i resend.Import) bool { return i.ID == file.LastImport }); last >= 0 {
		all = all[:last]
	}
	return all, failure
}

func (b *bulkRun) settleFile(ctx context.Context) *outbox.Failure {
	file := b.round.File
	members, err := b.members(ctx)
	if err != nil {
		return sync.OwnFailure(err)
	}
	result := contact.FileResult{Never: file.Never}
	if file.Whole && file.Targets == b.targetsStamp() {
		made := slices.DeleteFunc(slices.Clone(members), func(s *contact.Subscriber) bool {
			return !contact.HasOnlyTheFilesContact(s, file.Lists)
		})
		var failure *outbox.Failure
		result, failure = b.sampleFile(ctx, made)
		if failure != nil {
			return failure
		}
		b.log.Info("Resend has imported a file", "rows", file.Rows, "contacts_made", len(made))
	}
	if result.NoTopics {
		b.giveUpFiles("Resend's import has ignored the topics")
	}
	return sync.OwnFailure(b.releaseMembers(ctx, members, result))
}

// sampleFile reads a few of the file's contacts. Resend has been seen to ignore the topics of a create,
// and a topic that we wrongly took as joined would later read as left, for the whole list.
func (b *bulkRun) sampleFile(ctx context.Context, made []*contact.Subscriber) (contact.FileResult, *outbox.Failure) {
	topics, segments := b.targets.TopicsAndSegments(b.round.File.Lists)
	samples := min(len(made), rowSamples)
	result := contact.FileResult{Topics: true, NoTopics: samples == rowSamples && len(topics) > 0, Segments: true}
	for i := range samples {
		id := made[i*(len(made)-1)/max(samples-1, 1)].Contact.ID
		var optedIn map[string]bool
		var joined []string
		if failure := once(ctx, b.client, resend.ForImport, func(turn *resend.Turn) (failure *outbox.Failure) {
			optedIn, _, failure = turn.ContactTopics(ctx, id)
			if failure == nil {
				joined, failure = turn.ContactSegments(ctx, id)
			}
			return failure
		}); failure != nil {
			return result, failure
		}
		for _, topic := range topics {
			result.Topics, result.NoTopics = result.Topics && optedIn[topic], result.NoTopics && !optedIn[topic]
		}
		for _, segment := range segments {
			result.Segments = result.Segments && slices.Contains(joined, segment)
		}
	}
	return result, nil
}
