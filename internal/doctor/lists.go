package doctor

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/resend"
)

// readLists makes do with the file if the database cannot be read, which Storage reports.
func (d Doctor) readLists(ctx context.Context) *lists.Snapshot {
	if d.Lists != nil {
		return d.Lists.Current()
	}
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	stored := ""
	if _, found := d.inspect(ctx); found != nil {
		stored = found.Lists
	}
	snapshot, _ := d.Config.File.Snapshot(stored)
	return snapshot
}

func (d Doctor) signupForms(context.Context) (report Report) {
	if d.CheckSignupForm == nil {
		return nil
	}
	for _, list := range d.snapshot.Active {
		if err := d.CheckSignupForm(list); err != nil {
			report = append(report, CheckForm.Fail("Every signup for list %s fails on the hosted form: %v", list.Key, err).
				WithFix("Draw .Page.Fields in your signup.html and restart, or make the field optional."))
		}
	}
	return report
}

func (d Doctor) syncs() bool { return d.Config.SyncsToResend(d.snapshot) }

func topicID(list *lists.List) string   { return list.ResendTopicID }
func segmentID(list *lists.List) string { return list.ResendSegmentID }

func (d Doctor) listsWith(id func(*lists.List) string) []*lists.List {
	return slices.DeleteFunc(slices.Clone(d.snapshot.Synced), func(list *lists.List) bool { return id(list) == "" })
}

func (d Doctor) topics(ctx context.Context) (report Report) {
	topics, failure := Ask(ctx, d, (*resend.Turn).Topics)
	if failure != nil {
		return Report{unread(CheckTopic, failure)}
	}
	for _, list := range d.listsWith(topicID) {
		i := slices.IndexFunc(topics, func(topic resend.Topic) bool { return topic.ID == list.ResendTopicID })
		switch {
		case i < 0:
			report = append(report,
				CheckTopic.Fail("Resend has no topic %s, so list %s is not synced.", list.ResendTopicID, list.Key).
					WithFix("Set the list's resend_topic_id to the ID of a topic whose default is opt-out, in the key's team."))
		case topics[i].OptInByDefault:
			report = append(report,
				CheckTopic.Fail("The topic of list %s defaults to opt-in, so it goes to contacts who never agreed.", list.Key).
					WithFix("A default cannot be changed. Create a topic whose default is opt-out, and put its ID in the list's resend_topic_id."))
		default:
			report = append(report, CheckTopic.Pass("The topic of list %s is there, and defaults to opt-out.", list.Key))
		}
	}
	return report
}

func (d Doctor) segments(ctx context.Context) (report Report) {
	segments, failure := Ask(ctx, d, (*resend.Turn).Segments)
	if failure != nil {
		return Report{unread(CheckSegment, failure)}
	}
	for _, list := range d.listsWith(segmentID) {
		finding := CheckSegment.Pass("The segment of list %s is there.", list.Key)
		if !slices.Contains(segments, list.ResendSegmentID) {
			finding = CheckSegment.Fail("Resend has no segment %s, so list %s is not synced.", list.ResendSegmentID, list.Key).
				WithFix("Set the list's resend_segment_id to the ID of a segment in the key's team.")
		}
		report = append(report, finding)
	}
	return report
}
