package transfer_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestAnImportSubscribesNobodyOnAGuess(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		const dee, eve = "dee@example.org", "eve@example.org"
		readers := harness.WriteFile(t, "list.csv", "Name;E-Mail;Notiz\nZo\xe9;ana@example.org;\n;ben@example.org;\n;cy@example.org;mag nicht\n;dee@example.org;\n")
		gone := harness.WriteFile(t, "list.csv", "ben@example.org, eve@example.org")
		unsure := harness.WriteFile(t, "more.csv", "email,status\ndee@example.org,unconfirmed\n")
		command := []string{"import", readers, gone, unsure, "--list", "weekly"}

		expect.Text(t, assent(t.Context(), t, s, 1, append(command, "--status", "confirmed")...), "nothing was imported",
			"--encoding windows-1252  # “Zoé”", `--column "Notiz=remarks"`, "“mag nicht”", `--status "`+gone+`=pending"`, "--consent-source")
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)

		command = append(command, "--consent-source", "the old form", "--encoding", "windows-1252", "--column", "Notiz=remarks",
			"--status", readers+"=confirmed", "--status", gone+"=unsubscribed")
		expect.Text(t, program.Output(t, s.Env, append(command, "--dry-run")...), "dee@example.org is kept out: another row has them as not confirmed")
		expect.Text(t, program.Output(t, s.Env, command...), "line 4: its note “mag nicht” in “Notiz” is not understood")
		expect.Equal(t, "standing", eligibility(t, s, "weekly", ana, ben, cy, dee, eve), "confirmed unsubscribed not_subscribed pending unsubscribed")
		expect.Text(t, program.Output(t, s.Env, "export"), "Zoé")

		program.Output(t, s.Env, append(command, "--map", "mag nicht=unsubscribed")...)
		expect.Equal(t, "once the note is explained", eligibility(t, s, "weekly", cy), "unsubscribed")
	})
}

func TestAProgramCanAnswerTheQuestionsOfOneRefusal(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(config))
	const file = "email,Vorname,Notes,joined\nana@example.org,Zo\xe9,,01/02/2020\nben@example.org,,away,\n"
	problem := s.Import(t, intoWeekly, file).Expect(t, http.StatusUnprocessableEntity).JSON(t)
	expect.Equal(t, "the code", problem["code"], any("unreadable_file"))
	safe := url.Values{}
	for _, q := range problem["questions"].([]any) {
		option := map[string]string{"encoding": "encoding", "column": "column", "status": "status", "date-order": "date_order"}[q.(object)["option"].(string)]
		safe.Add(option, q.(object)["answers"].([]any)[0].(object)["value"].(string))
	}
	expect.Equal(t, "with the safe answers", imports(t, s, intoWeekly+"&"+safe.Encode(), file), counts{"pending": 1, "bad": 1})

	safe.Set("status", "upload=confirmed")
	preview := s.Import(t, intoWeekly+"&dry_run=true&"+safe.Encode(), file).Body
	expect.Text(t, preview, `{"email":"ana@example.org","outcome":"imported"}`, ben)
	expect.NoText(t, s.Import(t, intoWeekly+"&"+safe.Encode(), file).Expect(t, http.StatusOK).Body, "@example.org")
}

func TestAnExportOfOneListGoesIntoAnotherOnlyOnTheOperatorsWord(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		imports(t, s, intoWeekly, "email,status\nana@example.org,active\nben@example.org,unsubscribed\n")
		for _, format := range []string{"csv", "jsonl"} {
			export, other := program.Output(t, s.Env, "export", "--list", "weekly", "--format", format), harness.Start(t, db, harness.Local(config))
			const intoOffers = "list=offers&consent_source=x"
			expect.Text(t, other.Import(t, intoOffers, export).Expect(t, http.StatusUnprocessableEntity).Body, "other lists than “offers”", "list=ignore")
			imports(t, other, intoOffers+"&column=list%3Dignore", export)
			expect.Equal(t, "Offers", eligibility(t, other, "offers", ana, ben), "confirmed unsubscribed")
			expect.Equal(t, "The Weekly", eligibility(t, other, "weekly", ana, ben), "not_subscribed not_subscribed")
		}
	})
}
