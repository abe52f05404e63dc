package transfer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// answering returns options, as "status a.csv=confirmed" or "column Notes=remarks".
func answering(answers ...string) (o Options) {
	for _, answer := range answers {
		switch option, value, _ := strings.Cut(answer, " "); option {
		case OptionStatus:
			o.Status = append(o.Status, value)
		case OptionColumn:
			o.Columns = append(o.Columns, value)
		case OptionMap:
			o.Map = append(o.Map, value)
		case OptionEncoding:
			o.Encoding = value
		}
	}
	return o
}

// outcome is the summary of what was read, or else the open questions.
func outcome(t *testing.T, options Options, files ...File) string {
	t.Helper()
	batch, err := read(t, options, files...)
	asked, isOpen := errors.AsType[*QuestionsError](err)
	if !isOpen {
		must(t, err)
		return summary(t, batch)
	}
	var questions []string
	for _, q := range asked.Open() {
		questions = append(questions, strings.TrimSpace(q.Option+" "+q.Subject)+"?")
	}
	return strings.Join(questions, " ")
}

// story is some files, as names and contents in turn, with the operator's answers and their outcome.
type story struct {
	files, answers []string
	want           string
}

func one(content string, answers ...string) story {
	return story{files: []string{"list.csv", content}, answers: answers}
}

func (s story) gives(want string) story { s.want = want; return s }

func tell(t *testing.T, stories ...story) {
	t.Helper()
	for _, s := range stories {
		var files []File
		for i := 0; i < len(s.files); i += 2 {
			files = append(files, fileOf(s.files[i], strings.ReplaceAll(s.files[i+1], "@", "@example.org")))
		}
		if got := outcome(t, answering(s.answers...), files...); got != s.want {
			t.Errorf("%q with %q:\n got %s\nwant %s", s.files, s.answers, got, s.want)
		}
	}
}

const confirmed = "status confirmed"

func TestOfTwoStatusColumnsTheStricterWins(t *testing.T) {
	const two = "email,List status,Global status\na@,subscribed,subscribed\nb@,subscribed,unconfirmed\nc@,unsubscribed,subscribed\nd@,subscribed,bounced"
	tell(t,
		one(two).gives("a confirmed; b pending; c unsubscribed; d bounced"),
		one(two, "column Global status=remarks").gives("a confirmed; b pending; c unsubscribed; d bounced"),
		one("Courriel;Statut de la liste;Statut global\na@;Abonné;Abonné\nb@;Abonné;Non confirmé").gives("a confirmed; b pending"),
		one("email,status,Account status\na@,active,ok\nb@,active,frozen").gives("column Account status?"),
		one("email,status,Elsewhere\na@,active,\nb@,active,unconfirmed").gives("column Elsewhere?"),
		one("email,status,Elsewhere\na@,active,subscribed\nb@,active,subscribed\nc@,active,wstrzymany").gives("column Elsewhere?"),
		one("email,status,Newsletter\na@,active,x\nb@,active,").gives("a confirmed; b pending"),
		one("email,status,Double opt-in\na@,active,yes\nb@,active,no").gives("column Double opt-in?"),
		one("email,status,Mail frequency\na@,active,weekly\nb@,active,none").gives("column Mail frequency?"),
		one("email,status,Prenumeration\na@,active,Ja\nb@,active,Nej").gives("column Prenumeration?"),
		one("email,status,Weg\na@,active,\nb@,active,x").gives("column Weg?"),
		one("email,status\na@,active\n\nUnsubscribed\na@").gives("map Unsubscribed?"),
		one("email,Unsubscribed,Notes\na@,x,\nb@,,rang to say enough").gives("column Notes?"),
		one("email,confirmed_at\na@,2024-01-02\nb@,", confirmed).gives("a confirmed 2024-01-02; b pending"),
	)
}

func TestOrdinaryExportsRaiseNoQuestion(t *testing.T) {
	tell(t,
		one("Customer ID,First Name,Last Name,Email,Accepts Email Marketing,Default Address Company,Default Address Province Code,"+
			"Accepts SMS Marketing,Total Spent,Total Orders,Note,Tax Exempt,Tags,VIP,Verified Email\n"+
			"1,Ann,Left,a@,yes,Left Bank Books,Baja California,no,12.00,1,Do not ring,no,wholesale,yes,yes\n"+
			"2,Bo,Hard,b@,no,,,yes,0.00,0,asked to be removed,yes,,no,yes").gives("a confirmed Ann; b unsubscribed Bo"),
		one("email,status,Payment status,SMS status,Cancel date\na@,active,pending,unsubscribed,\nb@,cancelled,paid,,2024-01-01").
			gives("a confirmed; b unsubscribed"),
		one("Email,First name,Last name,Country,Phone number,Tag,Opens,Last seen\na@,Ann,Lee,US,,Webinar,0,2024-01-01\nb@,Bo,Roy,US,555 1234,,1,", confirmed).
			gives("a confirmed Ann; b confirmed Bo"),
		one("First Name,E-mail 1 - Label,E-mail 1 - Value,E-mail 2 - Value,Labels\nAnn,* Home,a@,x@,* myContacts\nBo,Work,b@ ::: y@,,Readers", confirmed).
			gives("a confirmed Ann; b confirmed Bo"),
		one("Etunimi,Sähköposti,Tilattu\nAnna,anna.k@,2024-01-02\nBertil,bertil@,2024-02-03", confirmed).gives("anna.k confirmed; bertil confirmed"),
		one("Anna Lee,anna@\nBertil Roy,b.roy@", confirmed).gives("anna confirmed; b.roy confirmed"),
	)
}

func TestInAFileWithNoStateWhatIsNotUnderstoodIsAskedAbout(t *testing.T) {
	const notes = "Name,Email,Notes\nAnn,a@,met at the fair\nBo,b@,ei halua enää\nCy,c@,unsubscribed in May\nDi,d@,"
	tell(t,
		one(notes, confirmed).gives("column Notes?"),
		one(notes, confirmed, "column Notes=remarks").gives("c unsubscribed Cy; d confirmed Di; bad 2; bad 3"),
		one(notes, confirmed, "column Notes=remarks", "map met at the fair=confirmed", "map ei halua enää=unsubscribed").
			gives("a confirmed Ann; b unsubscribed Bo; c unsubscribed Cy; d confirmed Di"),
		one("Email,Chce dalej?\na@,tak\nb@,nie", confirmed).gives("column Chce dalej??"),
		one("Email,Chce dalej?\na@,tak\nb@,nie", "column Chce dalej?=subscribed").gives("a confirmed; b unsubscribed"),
		one("Email,Chce dalej?\na@,tak\nb@,nie", confirmed, "column Chce dalej?=unsure").gives("a pending; b pending"),
		one("Email,Weg\na@,\nb@,*", confirmed).gives("column Weg?"),
		one("Email,Weg\na@,\nb@,*", "column Weg=unsubscribed").gives("a confirmed; b unsubscribed"),
		one("Email,Weg\na@,\nb@,-", confirmed).gives("column Weg?"),
		one("Email,Poistui\na@,\nb@,2023-05-06", confirmed).gives("column Poistui?"),
		one("Email,Tila\na@,1\nb@,2", confirmed).gives("column Tila?"),
		one("メール,状態\na@,購読中\nb@,解除", confirmed).gives("column 状態?"),
		one("Email,Weg\na@,b@\nb@,", confirmed).gives("column Weg?"),
		one("a@\nb@\n#b@", confirmed).gives("a confirmed; b kept out; bad 3"),
		one("email,name\na@,Ann\n\nWeg,Datum\na@,2020-01-01", confirmed).gives("map Weg Datum?"),
		one("a@\nb@,out", confirmed).gives("column column 2?"),
		one("Name,Email\nAnn,a@\nBo (lopetti),b@", confirmed).gives("map Bo (lopetti)?"),
		one("First name,Last name,Email\nBo,Roy (lopetti),b@", confirmed).gives("map Roy (lopetti)?"),
		one("a@\n\nEivät halua:\nb@", confirmed).gives("map Eivät halua:?"),
		one("a@\n\nEivät halua:\nb@", confirmed, "map Eivät halua:=unsubscribed").gives("a confirmed; b unsubscribed; bad 3"),
	)
}

func TestEachFileGetsItsOwnAnswer(t *testing.T) {
	beside := func(name string, answers ...string) story {
		return story{files: []string{"readers.csv", "Email\na@\nb@", name, "Email\nb@\nc@"}, answers: answers}
	}
	tell(t,
		beside("unsubscribed.csv", confirmed).gives("a confirmed; b confirmed; b unsubscribed; c unsubscribed"),
		beside("removed.csv", confirmed).gives("status readers.csv? status removed.csv?"),
		beside("poistetut.csv", confirmed).gives("status readers.csv? status poistetut.csv?"),
		beside("poistetut.csv", confirmed, "status poistetut.csv=pending").gives("a confirmed; b kept out; b pending; c pending"),
		beside("readers.csv", "status readers.csv=confirmed", "status readers.csv (2)=bounced").gives("a confirmed; b bounced; b confirmed; c bounced"),
		story{[]string{"export.csv", "email,status\na@,active", "weg.csv", "b@"}, []string{confirmed}, "status weg.csv?"},
		story{[]string{"removed.csv", "email,status\na@,active"}, nil, "status removed.csv?"},
		story{[]string{"never confirmed.csv", "a@"}, []string{confirmed}, "status never confirmed.csv?"},
		story{[]string{"left-field.csv", "a@"}, []string{"status left-field.csv=confirmed"}, "a confirmed"},
	)
	_, err := read(t, answering("status reader.csv=unsubscribed"), fileOf("readers.csv", "email,status\na@example.org,active"))
	if err == nil || !strings.Contains(err.Error(), `the files are ["readers.csv"]`) {
		t.Errorf("a mistyped name gave %v", err)
	}
}

func TestAnOptOutThatCannotBeReadStillKeepsItsPersonOut(t *testing.T) {
	const active = "email,name,unsubscribed\nann@example.org,,no\nben.roy@example.org,,no\n"
	for _, row := range []string{
		"ben.roy@example.org.,,yes", "ben.roy @example.org,,yes", "ben.roy@exam\u200bple.org,,yes", "ben.roy@example.org (old),,yes",
		"ben.roy(at)example.org,,yes", "ben.roy@example,,yes", "ben.royexample.org,,yes", `"ben.roy@example,org",,yes`, "ben.roy@example,org,,yes",
		"ben roy@example.org,,yes", "ben.roy@example.org,Roy, Ben,yes", `ben.roy@example.org,"Ben,yes`, ",ben.roy@example.org,yes", "ben.roy@example.org",
	} {
		batch, err := read(t, Options{}, fileOf("list.csv", active+row))
		must(t, err)
		if got := mailable(t, batch); fmt.Sprint(got) != "[ann@example.org]" {
			t.Errorf("%q leaves %v mailable", row, got)
		}
	}
}

func TestOneStopAsksEverything(t *testing.T) {
	got := outcome(t, Options{},
		fileOf("a.csv", "email,status,Wants mail,Number of bounces,joined\nz@example.org,active,1,0,01/02/2024\nb@example.org,vip,0,2,\nc@example.org,lapsed,1,0,"),
		fileOf("b.csv", "email,Vorname,Weg\nd@example.org,J\xfcrgen,x"))
	if want := "encoding? column Wants mail? column Number of bounces? column Weg? map vip? map lapsed? status b.csv? date-order?"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAQuestionIsSafeToPasteAndQuotesNoAddress(t *testing.T) {
	const file = "email,status\na@example.org,$(reboot) it's b@example.org\nc@example.org,-1"
	_, err := read(t, Options{}, fileOf("a.csv", file))
	if text := fmt.Sprint(err); !strings.Contains(text, `--map '$(reboot) it'\''s [address]=pending'`) || !strings.Contains(text, `--map="-1=pending"`) {
		t.Errorf("got %s", text)
	}
	if got := outcome(t, answering("map $(reboot) it's [address]=bounced", "map -1=pending"), fileOf("a.csv", file)); got != "a bounced; c pending" {
		t.Errorf("the answers gave %s", got)
	}
}

func TestAnEncodingIsNeverGuessed(t *testing.T) {
	const german = "E-Mail;Vorname;Best\xe4tigt;Abgemeldet\na@;J\xfcrgen;ja;nein\nb@;Zo\xe9;nein;nein"
	tell(t,
		one(german).gives("encoding?"),
		one(german, "encoding windows-1252").gives("a confirmed Jürgen; b pending Zoé"),
		one(german, "encoding utf-8").gives("column Best\ufffdtigt?"),
		one("E-Mail;BestÃ¤tigt;Abgemeldet\na@;nein;nein").gives("column BestÃ¤tigt?"),
		one("email,first name,status\na@,\xc8\xe2\xe0\xed,active", "encoding windows-1251").gives("a confirmed Иван"),
		one("email,first name,status\na@,J\xf3zef,active\nb@,Micha\xb3,active", "encoding windows-1250").gives("a confirmed Józef; b confirmed Michał"),
		one("email,first name,status\na@,Zoé,active", "encoding windows-1252").gives("a confirmed Zoé"),
	)
	_, err := read(t, Options{}, fileOf("list.csv", "email,name\na@example.org,J\xf3zef\nb@example.org,Micha\xb3"))
	if !strings.Contains(fmt.Sprint(err), "windows-1250  # “Józef, Michał”") {
		t.Errorf("the samples do not tell the encodings apart: %v", err)
	}
	wide := fileOf("list.csv", strings.Join(strings.Split("email,status\na@example.org,active\n", ""), "\x00")+"\x00")
	if got := outcome(t, Options{}, wide) + " " + outcome(t, answering("encoding utf-16le"), wide); got != "encoding? a confirmed" {
		t.Errorf("UTF-16 with no mark gave %s", got)
	}
}

func TestAddressesOnOneLine(t *testing.T) {
	tell(t,
		one("a@, b@, c@\n", confirmed).gives("a confirmed; b confirmed; c confirmed"),
		one("a@,b@", "status unsubscribed").gives("a unsubscribed; b unsubscribed"),
		one("a@ b@ c@", confirmed).gives("a confirmed; b confirmed; c confirmed"),
		one("Email\na@; b@;\nc@", confirmed).gives("a confirmed; b confirmed; c confirmed"),
		one(`To: Ann Lee <a@>; Roy, Bo <b@>; "Fox, Cy" <c@>; 'd@' <d@>;`, confirmed).gives("a confirmed Ann; b confirmed Bo; c confirmed Cy; d confirmed"),
		one("\"Lee, Ann\" <a@>, Bo <b@>,\nc@", confirmed).gives("a confirmed Ann; b confirmed Bo; c confirmed"),
		one("Email\na@\nb@,unsubscribed\nc@ (abgemeldet)", confirmed).gives("a confirmed; b unsubscribed; c unsubscribed"),
		one("a@, b@@, c@", confirmed).gives("a confirmed; c confirmed; bad 1"),
		one("a@, b@ (lopetti), c@", confirmed).gives("bad 1"),
		one("Ann <a@>; Bo (left) <b@>", confirmed).gives("map Bo (left)?"),
		one("a@,x@\nb@,y@", confirmed).gives("column column 1? column column 2?"),
	)
}

func TestADateThatCannotBeReadIsKeptAsText(t *testing.T) {
	batch, err := read(t, Options{}, fileOf("list.csv",
		"email,status,Signed up,unsubscribed_at\na@example.org,active,Mar-22,\nb@example.org,active,2020-01-01,last spring\nc@example.org,active,,2021-02-03"))
	must(t, err)
	claims, notes := claimsIn(t, batch), strings.Join(batch.Survey.Files[0].Notes, " ")
	if got := summary(t, batch); got != "a confirmed; b unsubscribed; c unsubscribed 2021-02-03" || !claims[1].LeftBy.IsZero() {
		t.Errorf("got %s, and an opt-out by %v", got, claims[1].LeftBy)
	}
	if !strings.Contains(claims[0].Evidence, "Signed up: Mar-22") || !strings.Contains(notes, "“Mar-22”") {
		t.Errorf("the evidence is %q, and the notes %q", claims[0].Evidence, notes)
	}
}

func TestAFileWithOnlyAHeaderSaysSo(t *testing.T) {
	batch, err := read(t, Options{}, fileOf("list.csv", "Email,Status\n"))
	must(t, err)
	_, err = read(t, Options{}, fileOf("list.csv", "Wer,Wo\n"))
	if !strings.Contains(batch.Survey.Files[0].Skipped, "no rows") || !errors.Is(err, errNoRows) {
		t.Errorf("got %q and %v", batch.Survey.Files[0].Skipped, err)
	}
}

func TestColumnsAddedToAssentsOwnExportAreRead(t *testing.T) {
	const own = "email,list,status,unsubscribed_globally,suppressed,"
	tell(t,
		one(own+"Unsubscribed\na@,weekly,confirmed,false,,\nb@,weekly,confirmed,false,,x").gives("a confirmed; b unsubscribed"),
		one(own+"Notes\na@,weekly,confirmed,false,,asked to be removed").gives("map asked to be removed?"),
		one(own+"mailable\na@,weekly,confirmed,false,,false").gives("a pending"),
		one(own+"unsubscribe_url\na@,weekly,confirmed,false,,https://example.org/unsubscribe/x").gives("a confirmed"),
	)
}
