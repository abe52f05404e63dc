package contact

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// newImported has been listed with a contact.
func newImported(t *testing.T, list string) *person {
	p := newPerson(t)
	p.Import([]consent.Claim{{List: list, Status: consent.Confirmed}}, consent.Import{Now: p.now})
	p.followLedger()
	p.wantNext(WaitForBulk)
	p.see(Snapshot{ContactID: "id"})
	targets.Release(p.Subscriber, nil)
	return p
}

func TestAKnownFlagIsLiftedForNoImportedList(t *testing.T) {
	t.Parallel()
	p := newImported(t, "offers")
	p.Contact.FlagKnown = true
	expect(t, "only the import is behind the read", p.do(Read, flagged).Backlog, true)
	p.wantWithdrawals("offers by " + SourceRead)

	p = newImported(t, "offers")
	p.read(found)
	p.do(JoinSegment, found)
	p.Contact.FlagKnown = true
	p.wantNext(Done)
}

func TestAnImportedOptInLongUnansweredIsNeitherRepeatedNorWithdrawn(t *testing.T) {
	t.Parallel()
	p := newImported(t, "tips")
	p.do(Read, found)
	p.do(ReadTopics, topics(nil))
	p.do(JoinTopics, noAnswer)
	p.wait(time.Hour)
	p.do(Read, found)
	p.do(ReadTopics, topics(map[string]bool{"tips-topic": false}))
	p.wantNext(Unclear)
	p.wantWithdrawals()
}

func TestAnImportedReadersDeletedContactIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	p := newImported(t, "tips")
	p.do(Read, missing)
	p.wantWithdrawals(everything + " by " + SourceDeleted)
}

func TestTheOperatorsApprovalHoldsForOneTopic(t *testing.T) {
	t.Parallel()
	p := newImported(t, "tips")
	targets.Approve(p.Subscriber, "tips")
	p.read(found)
	p.wantNext(JoinTopics)
	moved := Targets{{List: "tips", Topic: "another"}}
	expect(t, "the next action", moved.Next(p.Subscriber, Run{}, p.now).Action, WaitForBulk)
}

func TestAfterARestoreAnImportedReadersTopicIsReadAgain(t *testing.T) {
	t.Parallel()
	p := newImported(t, "tips")
	targets.Approve(p.Subscriber, "tips")
	targets.Restored(p.Subscriber, p.now)
	p.do(Read, found)
	p.wantNext(ReadTopics)
}

func TestNoContactIsCreatedOnAReadFromBeforeAFileEnded(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.leave("tips")
	p.do(LeaveTopics, missing)
	p.wait(time.Hour)
	p.confirm("offers")
	p.do(Read, missing)
	FileEnded(p.Subscriber, []string{"tips"})
	p.do(LeaveTopics, missing)
	p.now = p.now.Add(readLag)
	p.wantNext(Read)
}
