package resend_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAnImportMakesTheMissingContactsAndClearsNoFlag(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, team team, unknowns resendtest.Unknowns) {
		const bo, name = "bo@reader.test", "B,\"o\"\n=1"
		team.SetImportTime(time.Minute)
		team.CreateContacts(resendtest.Contact{Unsubscribed: true}, ada)
		id, failure := team.turn.CreateImport(t.Context(), []resend.ImportRow{{Email: ada}, {Email: bo, FirstName: name}, {Email: "nobody"}}, []string{team.segment}, []string{team.topic})
		listed, offered, unlisted := team.turn.Imports(t.Context())
		succeeds(t, unlisted)
		if same(t, offered, !unknowns.NoImports); !offered {
			same(t, resend.IsDenial(failure), true)
			return
		}
		succeeds(t, failure)
		same(t, listed, []resend.Import{{ID: id, Status: "queued"}})

		time.Sleep(time.Minute)
		read, failure := team.turn.Import(t.Context(), id)
		succeeds(t, failure)
		same(t, [...]any{read.Ended(), read.Counts.Total, read.Counts.Created, read.Counts.Skipped, read.Counts.Failed}, [...]any{true, 3, 1, 1, 1})
		skipped, _ := team.Contact(ada)
		made, _ := team.Contact(bo)
		same(t, [...]any{skipped.Unsubscribed, made.FirstName, made.Topics[team.topic]}, [...]any{true, name, !unknowns.IgnoreImportTopics})
		segments, failure := team.turn.ContactSegments(t.Context(), bo)
		succeeds(t, failure)
		same(t, len(segments) == 0, unknowns.IgnoreImportSegments)

		read, failure = team.turn.Import(t.Context(), "another")
		succeeds(t, failure)
		same(t, read, nil)
	})
}

func TestAContactsTimeIsReadInBothOfResendsForms(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		for _, text := range []string{"2026-04-08 00:11:13.11+00", "2026-04-08T00:11:13.110+00:00", "2026-04-08T00:11:13.11Z"} {
			team.Script(resendtest.Raw(http.StatusOK, "application/json", `{"id":"c","unsubscribed":false,"first_name":null,"created_at":"`+text+`"}`))
			contact, failure := team.turn.Contact(t.Context(), ada)
			succeeds(t, failure)
			same(t, contact.CreatedAt, time.Date(2026, 4, 8, 0, 11, 13, 110e6, time.UTC))
		}
	})
}

func TestABroadcastThatCannotBeRuledOutMayHaveHadTheTopic(t *testing.T) {
	t.Parallel()
	withTeam(t, resendtest.Options{}, func(t *testing.T, team team) {
		for fields, want := range map[string]bool{
			`"status":"draft","sent_at":null,"topic_id":"t"`:                   false,
			`"status":"sent","sent_at":"2026-01-01 00:00:00+00"`:               false,
			`"status":"sent","sent_at":"2026-03-01T00:00:00Z","topic_id":"u"`:  false,
			`"status":"sent","sent_at":"2026-03-01T00:00:00Z","topic_id":"t"`:  true,
			`"status":"sent","sent_at":"2026-03-01T00:00:00Z","topic_id":null`: true,
			`"status":"queued","sent_at":null`:                                 true,
		} {
			team.Script(resendtest.Raw(http.StatusOK, "application/json", `{"data":[{"id":"b",`+fields+`}]}`))
			finds(t, want)(team.turn.MayHaveBroadcast(t.Context(), resend.Topic{ID: "t", CreatedAt: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)}))
		}
	})
}
