package transfer_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnImportSubscribesNobodyOnAGuess(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		const dee, eve = "dee@example.org", "eve@example.org"
		readers := s.file("list.csv", "Name;E-Mail;Notiz\nZo\xe9;ana@example.org;\n;ben@example.org;\n;cy@example.org;mag nicht\n;dee@example.org;\n")
		gone := s.file("list.csv", "ben@example.org, eve@example.org")
		unsure := s.file("more.csv", "email,status\ndee@example.org,unconfirmed\n")
		command := []string{"import", readers, gone, unsure, "--list", "weekly"}

		expect.Text(t, s.assent(t.Context(), 1, append(command, "--status", "confirmed")...), "nothing was imported",
			"--encoding windows-1252  # “Zoé”", `--column "Notiz=remarks"`, "“mag nicht”", `--status "`+gone+`=pending"`, "--consent-source")
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)

		command = append(command, "--consent-source", "the old form", "--encoding", "windows-1252", "--column", "Notiz=remarks",
			"--status", readers+"=confirmed", "--status", gone+"=unsubscribed")
		expect.Text(t, s.run(append(command, "--dry-run")...), "dee@example.org is kept out: another row has them as not confirmed")
		expect.Text(t, s.run(command...), "line 4: its note “mag nicht” in “Notiz” is not understood")
		expect.Equal(t, "standing", s.standing("weekly", ana, ben, cy, dee, eve), "confirmed unsubscribed not_subscribed pending unsubscribed")
		expect.Text(t, s.run("export"), "Zoé")

		s.run(append(command, "--map", "mag nicht=unsubscribed")...)
		expect.Equal(t, "once the note is explained", s.standing("weekly", cy), "unsubscribed")
	})
}

func TestAProgramCanAnswerTheQuestionsOfOneRefusal(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite)
	const file = "email,Vorname,Notes,joined\nana@example.org,Zo\xe9,,01/02/2020\nben@example.org,,away,\n"
	problem := s.upload(intoWeekly, file).Expect(t, http.StatusUnprocessableEntity).JSON(t)
	expect.Equal(t, "the code", problem["code"], any("unreadable_file"))
	safe := url.Values{}
	for _, q := range problem["questions"].([]any) {
		option := map[string]string{"encoding": "encoding", "column": "column", "status": "status", "date-order": "date_order"}[q.(object)["option"].(string)]
		safe.Add(option, q.(object)["answers"].([]any)[0].(object)["value"].(string))
	}
	expect.Equal(t, "with the safe answers", s.imports(intoWeekly+"&"+safe.Encode(), file), counts{"pending": 1, "bad": 1})

	safe.Set("status", "upload=confirmed")
	preview := s.upload(intoWeekly+"&dry_run=true&"+safe.Encode(), file).Body
	expect.Text(t, preview, `{"email":"ana@example.org","outcome":"imported"}`, ben)
	expect.NoText(t, s.upload(intoWeekly+"&"+safe.Encode(), file).Expect(t, http.StatusOK).Body, "@example.org")
}

func TestAnExportOfOneListGoesIntoAnotherOnlyOnTheOperatorsWord(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.imports(intoWeekly, "email,status\nana@example.org,active\nben@example.org,unsubscribed\n")
		for _, format := range []string{"csv", "jsonl"} {
			export, other := s.run("export", "--list", "weekly", "--format", format), start(t, db)
			const intoOffers = "list=offers&consent_source=x"
			expect.Text(t, other.upload(intoOffers, export).Expect(t, http.StatusUnprocessableEntity).Body, "other lists than “offers”", "list=ignore")
			other.imports(intoOffers+"&column=list%3Dignore", export)
			expect.Equal(t, "Offers", other.standing("offers", ana, ben), "confirmed unsubscribed")
			expect.Equal(t, "The Weekly", other.standing("weekly", ana, ben), "not_subscribed not_subscribed")
		}
	})
}
