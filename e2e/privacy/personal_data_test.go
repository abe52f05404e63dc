package privacy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

// Every column of every table counts as personal data, unless one of the next two lists says why it is not.

// impersonal are the tables that hold nothing about a reader or a user, each with all its columns.
var impersonal = map[string]string{
	"api_keys":          "id name digest grants created_at revoked_at",
	"data_key":          "id wrapped",
	"assent_migrations": "id version_id is_applied tstamp",
	"marks":             "name value",
	"stats":             "day step list source count",
	// These have only IDs, which lead to nobody after an erasure.
	"actions": "id key_name via action what subscriber_id occurred_at",
	"feed":    "seq id type subject_id list occurred_at",
	"seen":    "id kept_until",
}

// unreported are the columns that an erasure removes and the report leaves out: secrets, links between
// rows, bookkeeping, and what follows from a column that is reported.
var unreported = map[string]string{
	"attempts": "flow address_key mailbox request_digest token_digest code_digest event_id admission " +
		"delivery_reported reconfirms",
	"consent_events":    "position attempt_id",
	"erasures":          "id fingerprint proof", // The proof is sealed here, and opened in the report.
	"events":            "id",
	"inbox":             "recipient taken sealed",
	"invitations":       "fingerprint run_id position attempt_id",
	"jobs":              "id run_at lease tries outcome_unknown batch_id payload paused_sender",
	"kept_suppressions": "fingerprint",
	"sql_requests":      "id seq role fingerprint",
	"subscribers":       "address_key ledger_length left_all_position suppression_entry",
	"subscriptions":     "open_signup misdated status_position imported_opt_out needs_reconfirming opt_out_undated status_at",
	"user_addresses":    "id address_key",
}

// samples are for the columns where any text will not do. The test fills other empty columns by their type.
var samples = map[string]any{
	"attempts.fields": `{"city":"Fieldton"}`, "subscribers.fields": `{"city":"Fieldville"}`,
	"attempts.lists": `[{"list":"sample","name":"Sample","consent_text":"Send samples."}]`,
	"jobs.kind":      "welcome", "jobs.state": "dead",
}

// ownRows picks the person's rows in a table that has others too.
var ownRows = map[string]string{"jobs": "subject_id IS NOT NULL"}

const (
	anasUser, anasName, anasIP = "user-ana", "Anastasia", "203.0.113.77"

	toReport = "Add it to the types in internal/report and fill it in there or in internal/privacy/report.go. " +
		"If it is a secret or bookkeeping, add it to unreported in this file."
	toErase = "Delete it in (*Store).erasing in internal/store/sqlstore/erase.go. " +
		"If the table holds nothing about a person, add it to impersonal in this file."
)

// liveThroughBothFlows leaves a database that knows of one person only.
func liveThroughBothFlows(t *testing.T, s *harness.Replica) {
	s.Import(t, "list=offers&consent_source=a+fair", "email,status,created_at\n"+ana+",subscribed,2020-03-04\n").Expect(t, http.StatusOK)
	s.Confirm(t, signUpWith(t, s, "Ana@example.org", anasIP, object{"first_name": anasName}).Link)
	s.Bounce(t, ana)
	s.Erase(t, object{"email": ana, "keep": "proof"})
	s.Call(t, "/v1/suppressions/lift", object{"email": ana, "reason": "Her mailbox was full."}).Expect(t, http.StatusOK)

	s.Confirm(t, signUpWith(t, s, ana, anasIP, object{"first_name": anasName}).Link)
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.SignUp(t, ana, "offers")
	prove(t, s, anasUser, ana)
	s.Leave(t, ana, "weekly")
	s.Drain(t)
}

func TestTheReportAndTheErasureCoverEveryColumn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		liveThroughBothFlows(t, s)
		links := map[string]any{
			"email": ana, "address_key": ana, "user_id": anasUser,
			"subscriber_id": harness.Rows(t, s.DB, `SELECT id FROM subscribers`)[0][0],
			"fingerprint":   harness.Rows(t, s.DB, `SELECT fingerprint FROM erasures`)[0][0],
		}
		links["subject_id"], links["recipient"] = links["subscriber_id"], links["fingerprint"]
		s.Stop() // No worker may change what is compared.

		var personal []*table
		for _, each := range tablesOf(t, s.Deployment) {
			known, isImpersonal := impersonal[each.name]
			if !isImpersonal {
				each.fill(links)
				personal = append(personal, each)
			}
			for _, c := range each.columns {
				if isImpersonal && !slices.Contains(strings.Fields(known), c.name) {
					t.Errorf("%s.%s is new, in a table that neither the report nor the erasure reads. "+
						"If it holds nothing about a person, add it to impersonal in this file.", each.name, c.name)
				}
			}
		}

		for _, who := range [][]string{{ana}, {"--user-id", anasUser}} {
			report := program.Output(t, s.Env, append([]string{"access", "--json"}, who...)...)
			for _, each := range personal {
				each.expectReported(report)
			}
		}

		program.Output(t, s.Env, "erase", "--user-id", anasUser, "--keep", "nothing")
		for _, each := range personal {
			if left := s.Count(t, each.rows()); left > 0 {
				t.Errorf("an erasure leaves %d of the person's rows in %s. %s", left, each.name, toErase)
			}
		}
		expect.NoText(t, strings.ToLower(dumpTables(t, s)), ana, anasUser, strings.ToLower(anasName), anasIP, "her mailbox")
	})
}

func (tb *table) isReported(c column) bool {
	return !slices.Contains(strings.Fields(unreported[tb.name]), c.name)
}

func (tb *table) expectReported(report string) {
	for _, c := range tb.columns {
		if !tb.isReported(c) {
			continue
		}
		var wanted []string
		for _, value := range tb.valuesOf(c) {
			wanted = append(wanted, c.inReport(value)...)
		}
		missing := slices.DeleteFunc(wanted, func(text string) bool { return strings.Contains(report, text) })
		if len(missing) > 0 {
			tb.t.Errorf("%s.%s is not in the access report, which lacks %s. %s", tb.name, c.name, missing[0], toReport)
		}
	}
}

// inReport is what the report's JSON must hold for a stored value. A number or a flag is looked for by its column's name.
func (c column) inReport(value any) []string {
	switch c.kind {
	case number, flag:
		return []string{fmt.Sprintf("%q:", c.name)}
	case moment:
		if micros, isNumber := value.(int64); isNumber {
			value = time.UnixMicro(micros)
		}
		return []string{value.(time.Time).UTC().Format(`"` + time.RFC3339Nano + `"`)}
	case identifier, binary:
		return []string{idText(value)}
	}
	var document any
	if raw, isBytes := value.([]byte); isBytes {
		value = string(raw)
	}
	if json.Unmarshal([]byte(fmt.Sprint(value)), &document) != nil {
		document = fmt.Sprint(value)
	}
	return textsIn(document)
}

func textsIn(document any) (texts []string) {
	switch document := document.(type) {
	case []any:
		for _, item := range document {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, item := range document {
			texts = append(texts, textsIn(item)...)
		}
	case string:
		quoted, _ := json.Marshal(document) // A string always encodes.
		texts = []string{string(quoted)}
	}
	return texts
}
