package transfer

import (
	"strings"
	"testing"
)

func TestAColumnIsKeptAsAField(t *testing.T) {
	const file = "Email,Last Name,Plan,Tags\n" +
		"ana@example.org,Ødegård,gold,\"vip, press\"\nben@example.org,NULL,silver,"
	options := Options{
		Status: []string{"confirmed"}, Columns: []string{"last name=field:last_name", "Plan=field:plan", "Tags=field:tags"},
	}
	batch, err := read(t, options, fileOf("list.csv", file+strings.Repeat("x", maxName+1)+"\n"))
	must(t, err)
	var got []string
	for person, err := range batch.People() {
		must(t, err)
		got = append(got, string(person.Claims[0].Fields))
	}
	const want = `{"last_name":"Ødegård","plan":"gold","tags":"vip, press"} {"plan":"silver"}`
	if notes := batch.Survey.Files[0].Notes; strings.Join(got, " ") != want || !strings.Contains(strings.Join(notes, ""), "tags") {
		t.Errorf("got %s with the notes %q, want %s and a note of the long cell", got, notes, want)
	}
}

func TestAKeptColumnStillSaysWhoLeft(t *testing.T) {
	confirmed := func(columns ...string) Options { return Options{Status: []string{"confirmed"}, Columns: columns} }
	check(t, []example{
		{name: "a status", content: "email,status\na@,active\nb@,unsubscribed\n",
			options: Options{Columns: []string{"status=field:status"}}, want: "a confirmed; b unsubscribed"},
		{name: "a note", content: "email,plan\na@,gold\nb@,do not mail\n",
			options: confirmed("plan=field:plan"), wantError: "do not mail"},
		{name: "a note, once answered", content: "email,plan\na@,gold\nb@,do not mail\n",
			options: confirmed("plan=field:plan", "plan=ignore"), want: "a confirmed; b confirmed"},
		{name: "no key", content: "email,plan\na@,gold\n", options: confirmed("plan=field:"), wantError: "field:KEY"},
		{name: "no such column", content: "email,plan\na@,gold\n", options: confirmed("plans=field:plan"), wantError: "no file has"},
	})
}
