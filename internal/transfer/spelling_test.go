package transfer

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

func TestSpellingsOfOneFile(t *testing.T) {
	const clean = "email,first_name,status,created_at\na@example.org,Zoé,active,2024-01-31\nb@example.org,\"Bo\",unsubscribed,2024-02-01\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	must(t, err)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, content := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "CR, no last": strings.TrimSpace(replace("\n", "\r")),
		"semicolons": "sep=;\n" + replace(",", ";"), "bars": replace(",", "|"), "spaces": replace(",", " , "),
		"case":       replace("email", "EMAIL", "first_name", "First Name", "active", "Active."),
		"empty rows": replace("\n", "\n\n,,,\n  \n"), "last separator": replace("\n", ",\n"),
		"title": "Subscribers\nExported by,me@example.org\n\n" + clean, "NFD": replace("é", "e\u0301"),
		"day first":   replace("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024"),
		"month first": replace("2024-01-31", "1/31/24", "2024-02-01", "2/1/24"),
	} {
		batch, err := read(t, Options{}, fileOf("list.csv", content))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := summary(t, batch); got != "a confirmed Zoé 2024-01-31; b unsubscribed Bo" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDates(t *testing.T) {
	const either = "email,status,joined\na@,active,03/04/2024"
	check(t, []example{
		{name: "either way", content: either, wantError: "“03/04/2024”"},
		{name: "by option", content: either, options: Options{DateOrder: dates.MonthFirst}, want: "a confirmed 2024-03-04"},
		{name: "both ways", content: either + "\nb@,active,13/04/2024\nc@,active,04/13/2024", wantError: "--date-order day-first"},
		{name: "no such zone", content: either, options: Options{Timezone: "Mars"}, wantError: "--timezone"},
	})
}

func TestBadRowsCostNoOtherRowAndNoOptOut(t *testing.T) {
	const header = "email,first_name,status,created_at\n"
	check(t, []example{
		{name: "an open quote", want: "b unsubscribed; c confirmed Cy; bad 2", content: header + "a@,\"Ann,active,\nb@,,unsubscribed,\nc@,\"Cy\",active,"},
		{name: "two stray quotes", want: "b unsubscribed; bad 2; bad 4", content: header + "a@,\"Ann,active,\nb@,,unsubscribed,\nc@,Cy\",active,"},
		{name: "a row inside a cell", want: "b confirmed; bad 2; bad 3; bad 4", content: header + "a@,Ann,active,\"\neve@,,active,\n\"\nb@,,active,"},
		{name: "a word processor", want: "o'a confirmed Ann", content: "email,name,status\no’a@,Ann\u00a0Lee,active"},
		{name: "quotes", want: `a confirmed A "B" C; b confirmed 5" tall`, content: header + "a@,\"A \"\"B\"\"\nC\",active,\nb@,5\" tall,active,"},
		{name: "slipped cells", want: "b unsubscribed; bad 2", content: header + "a@,Lee, Ann,active,2024-01-01\nb@,Lee, Bo,unsubscribed,2024-01-01"},
		{name: "dates", want: "a confirmed; b confirmed; c unsubscribed", content: header + "a@,,active,spring\nb@,,active,2099-01-01\nc@,,unsubscribed,spring"},
		{name: "Latin-1", wantError: "--encoding windows-1252  # “Zoé”", content: header + "a@,Zo\xe9,active,\nb@,Zo\xe9,unsubscribed,"},
		{name: "cut off", want: "a confirmed; b unsubscribed 2024-01-01; bad 4", content: "email,unsubscribed_at\na@,\nb@,2024-01-01\nc@"},
		{name: "a long line", content: header + strings.Repeat("x", sheet.MaxLineBytes), wantError: "line 2 is longer than 1 MiB"},
		{name: "nothing", content: "\n", wantError: "it is empty"},
		{name: "no addresses", content: "a,b\n1,2", wantError: "no column of email addresses"},
	})
	batch, err := read(t, asConfirmed, fileOf("a.csv", "email\na@example.org\nb@run.test.assent.invalid\n"+strings.Repeat("nobody\n", 500)))
	must(t, err)
	if s := batch.Survey; s.Rows != 502 || s.Bad != 501 || len(s.BadRows) != maxBadRows || !strings.Contains(s.BadRows[0].Reason, "test run") {
		t.Errorf("got %d rows, %d bad, %d listed", s.Rows, s.Bad, len(s.BadRows))
	}
}

func TestNobodyIsCarriedOverWhomTheFileMayNotMean(t *testing.T) {
	t.Parallel()
	check(t, []example{
		{name: "two who left in one cell", want: "a unsubscribed; b unsubscribed; c confirmed", content: "email,status\na@ / b@,unsubscribed\nc@ / d@,active"},
		{name: "several lists", wantError: "names several lists", content: "email,list,status\na@,Weekly,active\nb@,Offers,active"},
		{name: "one list", want: "a confirmed; b confirmed", content: "email,list,status\na@,Weekly,active\nb@,weekly,active"},
		{name: "several lists that all agreed", want: "a confirmed; b confirmed", options: Options{Columns: []string{"list=ignore"}}, content: "email,list,status\na@,Old,active\nb@,New,active"},
		{name: "active in a file of leavers", file: "unsubs-2024.csv", wantError: "speaks of people who left", content: "email,status\na@,active"},
	})
}
