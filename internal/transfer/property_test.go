package transfer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/consent"
)

// mailable is whom a batch would make mailable in an empty database.
func mailable(t *testing.T, batch *Batch) (addresses []string) {
	t.Helper()
	for person, err := range batch.People() {
		must(t, err)
		subscriber := &consent.Subscriber{Address: person.Claims[0].Address}
		subscriber.Import(person.Claims, consent.Import{Source: "a form", FirstRun: today, Now: today})
		if subscriber.EligibilityFor("weekly") == consent.Eligible {
			addresses = append(addresses, subscriber.Address.Key)
		}
	}
	return addresses
}

// maker makes up lists, and ways to mark people in them as gone or unconfirmed.
type maker struct{ *rand.Rand }

func (m maker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

// foreign is a word of a language that nobody knows.
func (m maker) foreign() string {
	letters := []rune(m.oneOf("qxzvwjkäőłç", "бвгджзклмн", "αβγδζθλξ", "解除止退去否定"))
	word := make([]rune, 4+m.IntN(6))
	for i := range word {
		word[i] = letters[m.IntN(len(letters))]
	}
	return string(word)
}

// column returns a name, and the cells of those who are gone and of the others. Beside a state that the file
// shows, the name or the cells are in a known language, or nothing would tell the column from "Tax exempt".
func (m maker) column(hasState bool) (name, gone, others string) {
	leaving := m.oneOf("Unsubscribed", "Opted out?", "Do not mail", "Removed on", "Abbestellt", "Désinscrit", "Left", "Afgemeld", "Bounces")
	wanting := m.oneOf("Newsletter", "Still wants it?", "Email OK", "Confirmed", "Werbung erlaubt", "Verified", "GDPR consent")
	anything := m.oneOf(m.foreign(), "", "Notes", "Info", "Global status")
	note := m.oneOf("asked to be removed", "left in March", "cancelled by phone", "unconfirmed", "no longer interested", "verstorben", "bounced")
	if !hasState && m.IntN(3) > 0 {
		leaving, wanting, note = anything, anything, m.foreign()+m.oneOf("", " "+m.foreign(), " 2023")
	}
	switch m.IntN(4) {
	case 0:
		return leaving, m.oneOf("x", "1", "yes", "✓", "*", "2023-04-05", "2023", m.foreign()), m.oneOf("", "no", "0")
	case 1:
		pair := strings.Split(m.oneOf("no yes", "0 1", "FALSE TRUE", "nein ja", "nie tak"), " ")
		return wanting, pair[0], pair[1]
	case 2:
		return anything, note, m.oneOf("", "met at the fair", "subscribed")
	}
	if hasState {
		return m.oneOf("Tags", "Last name"), note, ""
	}
	return wanting, "", m.oneOf("x", "✓", "yes")
}

func (m maker) file(t *testing.T, name string, rows [][]string) File {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = rune(m.oneOf(",", ";", "\t")[0])
	must(t, w.WriteAll(rows))
	return fileOf(name, text.String())
}

// files returns a list that would go in as it is, with one thing added that marks some of its people.
func (m maker) files(t *testing.T) (files []File, gone []string) {
	state := strings.Split(m.oneOf("City:Reno", "City:Reno", "Status:subscribed", "Accepts Marketing:yes", "email_disabled:false"), ":")
	rows := [][]string{{m.oneOf("Email", "E-Mail", m.foreign()), "Name", state[0]}}
	for i := range 2 + m.IntN(6) {
		rows = append(rows, []string{fmt.Sprintf("reader%d@example.org", i), "Ann Lee", state[1]})
		if i == 0 || i > 1 && m.IntN(3) == 0 {
			gone = append(gone, rows[i+1][0])
		}
	}
	switch m.IntN(5) {
	case 0:
		other := [][]string{{"Email"}}[:m.IntN(2)]
		for _, email := range gone {
			other = append(other, []string{m.oneOf(email, strings.ToUpper(email), email+"\u200b")})
		}
		files = append(files, m.file(t, m.oneOf("unsubscribed", "removed", "unconfirmed", "list2", m.foreign())+".csv", other))
	case 1:
		other := [][]string{{"Email", "Status"}}
		for _, email := range gone {
			typed := m.oneOf(email, email+".", strings.Replace(email, "@", " @", 1), strings.TrimSuffix(email, ".org"), strings.Replace(email, "@", "", 1))
			other = append(other, []string{typed, m.oneOf("unsubscribed", "pending", "bounced", m.foreign()), "slipped"}[:2+m.IntN(2)])
		}
		files = append(files, m.file(t, "more.csv", other))
	default:
		name, marked, others := m.column(state[0] != "City")
		at := m.IntN(len(rows[0]) + 1)
		for i, row := range rows {
			cell := others
			if i == 0 {
				cell = name
			} else if slices.Contains(gone, row[0]) {
				cell = marked
			}
			rows[i] = slices.Insert(row, at, cell)
		}
	}
	return slices.Insert(files, m.IntN(len(files)+1), m.file(t, "readers.csv", rows)), gone
}

// The operator says only that the list is of subscribers, and then takes the first answer to every question.
func TestNobodyMarkedAsGoneBecomesMailableWithoutAnAnswer(t *testing.T) {
	t.Parallel()
	stopped, subscribed := 0, 0
	for seed := range uint64(600) {
		files, gone := maker{rand.New(rand.NewPCG(seed, 31))}.files(t)
		answers := []string{confirmed}
		batch, err := read(t, answering(answers...), files...)
		if asked, isOpen := errors.AsType[*QuestionsError](err); isOpen {
			for _, q := range asked.Open() {
				answers = append(answers, q.Option+" "+q.Answers[0].Value)
			}
			stopped++
			batch, err = read(t, answering(answers...), files...)
		}
		describe := func() (text string) {
			for _, file := range files {
				content := make([]byte, file.Size)
				_, _ = file.Content.ReadAt(content, 0) // it is in memory
				text += "\n" + file.Name + "\n" + string(content)
			}
			return fmt.Sprintf("seed %d, with %q:%s", seed, answers, text)
		}
		if err != nil {
			t.Errorf("one stop was not enough: %v\n%s", err, describe())
			continue
		}
		for _, email := range mailable(t, batch) {
			if subscribed++; slices.Contains(gone, email) {
				t.Errorf("%s is mailable by %s", email, describe())
			}
		}
	}
	if stopped < 150 || subscribed < 400 {
		t.Errorf("only %d imports stopped and %d readers went in, so this shows little", stopped, subscribed)
	}
}
