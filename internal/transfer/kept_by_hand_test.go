package transfer

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestANoteWarnsByWhatItsClauseSays(t *testing.T) {
	for text, want := range map[string]bool{
		"wants out": true, "please take her off": true, "asked us not to write again": true, "does not wish to hear from us": true,
		"never clicked the confirmation link": true, "will keine Post mehr": true, "wil geen mail": true, "no_marketing": true,
		"order refunded, asked to be removed": true, "left in March": true,
		"Leave the parcel on the left": false, "Order 1002 cancelled": false, "Former colleague": false, "Do not ring": false,
		"no-discount, newsletter": false, "Take 10% off": false,
	} {
		if got := warnsOfLeaving(text, false); got != want {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestWhatBelongsWithTheStatusIsAskedAbout(t *testing.T) {
	for _, column := range [][3]string{
		{"Suspended", "no", "yes"}, {"Deactivated", "", "2024-01-02"}, {"Exclude", "", "Y"}, {"Deliverable", "yes", "no"}, {"DOI", "done", "open"}, {"Mailing", "OK", "NOK"},
		{"Can contact", "yes", "no"}, {"Tila", "aktiivinen", "peruttu"}, {"BestŠtigt", "ja", "nein"},
	} {
		file := fmt.Sprintf("email,status,%s\na@,active,%s\nb@,active,%s", column[0], column[1], column[2])
		tell(t, one(file).gives("column "+column[0]+"?"))
	}
	tell(t,
		one("email,status,Confirmation\na@,active,yes\nb@,active,sent").gives("map sent?"),
		one("email,status,Confirmed at\na@,active,2024-01-02\nb@,active,not yet").gives("map not yet?"),
		one("email,status,Last name\nb@,active,Roy (Left)").gives("map Roy (Left)?"),
		one("email,Double opt-in\na@,2024-01-02\nb@,", confirmed).gives("a confirmed 2024-01-02; b pending"),
		one("email,Unsubscribed,Weg\na@,,\nb@,,lopetti\nc@,x,").gives("column Weg?"),
		one("email,Newsletter\na@,yes\nemail,Weg\nb@,yes").gives("map email Weg?"),
		one("E-Mail;Status;Best\x84tigt\na@;aktiv;ja\nb@;aktiv;nein", "encoding cp850").gives("a confirmed; b pending"),
	)
}

func TestAnsweringOneQuestionDoesNotDropTheOthers(t *testing.T) {
	const file = "Email,Chce dalej?,Notes\na@,tak,\nb@,tak,ei halua enää"
	tell(t,
		one(file).gives("column Chce dalej?? column Notes? status list.csv?"),
		one(file, "column Chce dalej?=subscribed").gives("column Notes?"),
		one(file, "column Chce dalej?=subscribed", "column Notes=remarks").gives("a confirmed; bad 3"),
	)
}

func TestShopsAndAddressBooksRaiseNoQuestion(t *testing.T) {
	tell(t,
		one("Email,Accepts Email Marketing,Default Address Address2,Note\na@,yes,Mail stop 12,Order 1002 cancelled").gives("a confirmed"),
		one(`Email,Email Marketing Consent,$consent`+"\n"+`a@,SUBSCRIBED,"[""email"",""sms""]"`).gives("a confirmed"),
		one("Email,Accepts Marketing,State,Tax Exempt\na@,yes,disabled,no\nb@,no,enabled,no").gives("a confirmed; b unsubscribed"),
		one("Email,Status,Stop Status,Lead Status,Verified\na@,Subscribed,0,New,1").gives("a confirmed"),
		one("email,unsubscribed_at,form\na@,,footer\nb@,2024-01-02,popup").gives("a confirmed; b unsubscribed 2024-01-02"),
		one("E-mail Address,E-mail Type,E-mail Display Name,Private\na@,SMTP,Ann Lee (a@),False", confirmed).gives("a confirmed"),
	)
}

func TestANameOrHeadingThatMaySpeakOfLeavingIsAskedAbout(t *testing.T) {
	for _, name := range []string{"DoNotSend.csv", "RemovedReaders.csv", "Sperrliste.csv", "Kündigungen.csv", "not-opted-in.csv", "exclude.csv"} {
		tell(t, story{[]string{name, "a@"}, []string{confirmed}, "status " + name + "?"})
	}
	tell(t,
		story{[]string{"Ankündigungen.csv", "a@"}, []string{confirmed}, "a confirmed"},
		one("a@\nPoistetut\nb@", confirmed).gives("map Poistetut?"),
		one("a@\nnot-an-address\nb@", confirmed).gives("a confirmed; b confirmed; bad 2"),
		one("Name,Email\nAnn,a@\nWeg damit,\nBo,b@", confirmed).gives("map Weg damit?"),
		one("Name,Email\nAnn,a@\nCy Fox,\nBo,b@", confirmed).gives("a confirmed Ann; b confirmed Bo; bad 3"),
		one("Email,Wer\nann@,Ann\nben@,Ben\ncy@,lopetti", confirmed).gives("column Wer?"),
		one("a@\n-b@\n//c@", confirmed).gives("a confirmed; bad 2; bad 3"),
	)
}

func TestListsAsMailProgramsAndPeopleWriteThem(t *testing.T) {
	for _, line := range []string{
		"Ann Lee (ann@); Bo Roy [mailto:bo@]", "Ann <ann@<mailto:ann@>>; Bo (Acme) <bo@>", "Ann <ann@> Bo <bo@>",
		"Ann <ann@> and Bo <bo@>", "Ann<ann@>，Bo<bo@>", "Ann Lee ann@\nBo bo@",
	} {
		tell(t, one(line, confirmed).gives("ann confirmed Ann; bo confirmed Bo"))
	}
	tell(t,
		one("a@, b@ and c@.", confirmed).gives("a confirmed; b confirmed; c confirmed"),
		one("ann@\nPoistettu bob@", confirmed).gives("ann confirmed; bad 2"),
	)
}

func TestSomebodyWhoLeftIsKeptOutHoweverTheyAreNamed(t *testing.T) {
	const readers = "email,status\nann@example.org,active\nben@example.org,active"
	for _, other := range [][2]string{
		{"unsubscribed.csv", "'ben@example.org"}, {"unsubscribed.csv", "“ben@example.org”"}, {"unsubscribed.csv", "email\nｂｅｎ@example.org"},
		{"unsubscribed.csv", "email\nben%40example.org"}, {"unsubscribed.csv", "email\nben@example.org?subject=x"},
		{"unsubscribed.csv", "Email,Email 2\nold@example.org,ben@example.org"}, {"notes.txt", "Please take ben@example.org off the list."},
	} {
		batch, err := read(t, Options{}, zipOf(t, "readers.csv", readers, other[0], other[1]))
		must(t, err)
		if got := mailable(t, batch); fmt.Sprint(got) != "[ann@example.org]" {
			t.Errorf("%q leaves %v mailable", other, got)
		}
	}
}

func TestEveryWayToSetARowApartInAWorkbookIsSeen(t *testing.T) {
	yellow := &excelize.Style{Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"FFFF00"}}}
	font := func(font excelize.Font) workbook { return twoReaders(t).style("A3", &excelize.Style{Font: &font}) }
	inText, hidden := twoReaders(t), twoReaders(t).with("Old", []any{"Email", "Status"}, []any{"c@example.org", "active"})
	must(t, inText.SetCellRichText("Readers", "A3", []excelize.RichTextRun{{Text: "b@example.org", Font: &excelize.Font{Strike: true}}}))
	must(t, hidden.SetSheetVisible("Old", false))
	merged := workbook{excelize.NewFile(), t}.with("Readers",
		[]any{"Email", "Unsubscribed"}, []any{"a@example.org", "yes"}, []any{"b@example.org"}, []any{"c@example.org"})
	must(t, merged.MergeCell("Readers", "B2", "B3"))
	for want, book := range map[string]workbook{
		"map text colour 999999?": font(excelize.Font{Color: "999999"}), "map red text?": font(excelize.Font{Color: "C9211E"}),
		"map italics?": font(excelize.Font{Italic: true}), "map struck through?": inText,
		"map colour FFFF00?": twoReaders(t).style("B3", yellow), "map hidden sheet? status book.xlsx/Readers?": hidden,
		"a confirmed; b confirmed":                    twoReaders(t).style("A2", yellow).style("A3", yellow),
		"a unsubscribed; b unsubscribed; c confirmed": merged,
	} {
		if got := outcome(t, asConfirmed, book.file()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAWorkbookTooLargeToTellWhichRowsAreStruckThroughIsAskedAbout(t *testing.T) {
	book := twoReaders(t).style("A3", &excelize.Style{Font: &excelize.Font{Strike: true}})
	file := repacked(t, book, func(out *zip.Writer, part *zip.File) error {
		if part.Name != "xl/worksheets/sheet1.xml" {
			return out.Copy(part)
		}
		w, err := out.Create(part.Name)
		must(t, err)
		_, err = fmt.Fprintf(w, "<worksheet>%s</worksheet>", strings.Repeat(" ", 9<<20))
		return err
	})
	if got := outcome(t, asConfirmed, file); !strings.HasPrefix(got, "map some cells are struck through") {
		t.Errorf("got %s", got)
	}
}
