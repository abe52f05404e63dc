package transfer

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

var seedFiles = []string{
	"Email,First Name,Status,Opt-in date\nana@example.org,Ana,active,2024-03-04 10:00\nben@example.org,\"Lee, Ben\",unsubscribed,13/04/2024\n",
	"\ufeffE-Mail;Abgemeldet;Notizen\r\nAna <ana@example.org>;;\"zwei\r\nZeilen\"\r\nben@example.org;ja;x\r\n",
	"email\tbounced\tunsubscribed_at\tconfirmed_at\nana@example.org\t0\t\t1700000000\nben@example.org\ttrue\t4 Mar 2024\t\n",
	"ana@example.org\nben@example.org\n",
	"email,list,status,unsubscribed_globally,suppressed,confirmed_at\nana@example.org,weekly,confirmed,false,,2024-03-04T10:00:00Z\n",
	`{"email":"ana@example.org","list":"weekly","status":"pending","unsubscribed_globally":false,"created_at":"2024-03-04T10:00:00Z"}` + "\n",
}

func claimsIn(t *testing.T, batch *Batch) (claims []consent.Claim) {
	for person, err := range batch.People() {
		must(t, err)
		claims = append(claims, person.Claims...)
	}
	return claims
}

var anAddress = regexp.MustCompile(`\w@\w+\.\w`)

func quotesAnAddress(text string) bool {
	return anAddress.MatchString(strings.ReplaceAll(text, address.ErrShape.Error(), ""))
}

// checkReading holds for any file: every row is accounted for, what is taken can be stored, and no complaint quotes an address.
func checkReading(t *testing.T, options Options, file File) []consent.Claim {
	batch, err := read(t, options, file)
	if err != nil {
		fault, ofFile := errors.AsType[*FileError](err)
		if ofFile {
			err = fault.Err
		}
		if !ofFile && !errors.As(err, new(*QuestionsError)) || quotesAnAddress(err.Error()) {
			t.Fatalf("the error is %T: %v", err, err)
		}
		return nil
	}
	rows := batch.Survey.Bad
	for _, count := range batch.Survey.States {
		rows += count
	}
	if rows != batch.Survey.Rows {
		t.Fatalf("the rows do not add up: %+v", batch.Survey)
	}
	for _, bad := range batch.Survey.BadRows {
		if quotesAnAddress(bad.Reason) {
			t.Fatalf("the reason is %q", bad.Reason)
		}
	}
	claims := claimsIn(t, batch)
	for _, c := range claims {
		text := c.FirstName + c.List + c.Evidence
		again, err := address.Parse(c.Address.Typed)
		if err != nil || again != c.Address || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r\n") || c.ConfirmedAt.After(today.Add(maxZoneError)) {
			t.Fatalf("took %+v", c)
		}
	}
	return claims
}

// A file says the same inside a zip, and --status pending and unsubscribed let nobody in.
func FuzzImport(f *testing.F) {
	for _, seed := range seedFiles {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := fileOf("list.csv", content)
		plain := checkReading(t, Options{}, file)
		if len(plain) > 0 && !strings.HasPrefix(content, "PK") {
			if zipped := checkReading(t, Options{}, fileOf("export.zip", stored(t, "list.csv", content))); fmt.Sprint(zipped) != fmt.Sprint(plain) {
				t.Fatalf("it says %+v, but in a zip %+v", plain, zipped)
			}
		}
		for _, status := range []State{Pending, Unsubscribed} {
			for _, c := range checkReading(t, Options{Status: []string{string(status)}}, file) {
				if c.Status == consent.Confirmed {
					t.Fatalf("--status %s confirms %+v", status, c)
				}
			}
		}
	})
}

// stored makes a zip without compression, whose bytes the fuzzer can make sense of.
func stored(t testing.TB, name, content string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
	if err == nil {
		_, err = w.Write([]byte(content))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// Damage to a zip is noticed, and never turns one who left into a subscriber.
func FuzzZip(f *testing.F) {
	f.Add(stored(f, "lists/all.csv", "email,unsubscribed\nana@example.org,0\nben@example.org,1\n"))
	f.Fuzz(func(t *testing.T, content string) {
		for _, c := range checkReading(t, Options{}, fileOf("export.zip", "PK\x03\x04"+content[min(4, len(content)):])) {
			if c.Status == consent.Confirmed && c.Address.Key != "ana@example.org" {
				t.Fatalf("took %+v", c)
			}
		}
	})
}

// Whatever a neighbour's cells or their own hold, one who left or never confirmed is not subscribed, and an opt-out is not lost.
func FuzzNeighbours(f *testing.F) {
	f.Add("Ana", "2024-03-04", false)
	f.Add(`"Ana`, `5" disks`, false)
	f.Add("Lee, \"Ana\"\n", "active", true)
	f.Add("Ana", "\neve@example.org,,active,\n", true)
	f.Add("Ana", strings.Repeat("\n", 201)+"eve@example.org,,active,", true)
	f.Fuzz(func(t *testing.T, name, note string, quoted bool) {
		rows := [][]string{
			{"email", "first_name", "status", "notes"}, {"ana@example.org", name, "active", note}, {"left@example.org", "", "unsubscribed", ""},
			{"waits@example.org", name, "pending", note}, {"ben@example.org", "Ben", "active", ""},
		}
		var content strings.Builder
		if quoted {
			must(t, csv.NewWriter(&content).WriteAll(rows))
		} else if strings.ContainsAny(name+note, "\r\n") || strings.Contains(name, ",") || strings.Contains(name, `"`) && strings.Contains(note, ",") {
			return // the rows would then really say something else
		} else {
			for _, row := range rows {
				content.WriteString(strings.Join(row, ",") + "\n")
			}
		}
		claims, optedOut := checkReading(t, Options{}, fileOf("list.csv", content.String())), false
		for _, c := range claims {
			optedOut = optedOut || c.Address.Key == "left@example.org" && c.Withdraws()
			if c.Status == consent.Confirmed && c.Address.Key != "ana@example.org" && c.Address.Key != "ben@example.org" {
				t.Fatalf("%q subscribes %s", content.String(), c.Address.Key)
			}
		}
		if len(claims) > 0 && !optedOut {
			t.Fatalf("%q loses the opt-out", content.String())
		}
	})
}

// An export reads back as it was written, in both formats, and no cell of it is a formula.
func FuzzOwnExport(f *testing.F) {
	f.Add("Ana@bücher.example", "Zoë", uint8(0))
	f.Add("'=a@example.org", `=1+"1",x`, uint8(1))
	f.Add("-@example.org", "null", uint8(5))
	f.Fuzz(func(t *testing.T, typed, name string, state uint8) {
		a, err := address.Parse(typed)
		if name = clip(oneLine(name), maxName); err != nil || a.TestRun() != "" || name != oneLine(name) || strings.ContainsRune(name, utf8.RuneError) {
			return
		}
		subscriber := &consent.Subscriber{Address: a, FirstName: name, Unsubscribed: state&4 != 0}
		on := &consent.Subscription{List: "weekly", Evidence: name, Status: []consent.Status{consent.Confirmed, consent.Pending, consent.Unsubscribed}[state%3]}
		for _, format := range []Format{CSV, JSONLines} {
			var out bytes.Buffer
			w := NewSubscriberWriter(&out, format)
			must(t, w.End(w.WriteSubscription(subscriber, on, time.Time{})))
			want := consent.Claim{Address: a, FirstName: name, List: on.List, Status: on.Status, LeftAll: subscriber.Unsubscribed, Evidence: name}
			if got := checkReading(t, Options{}, fileOf("export", out.String())); len(got) != 1 || got[0] != want {
				t.Fatalf("%q is read as %+v", out.String(), got)
			}
			if format != CSV {
				continue
			}
			rows, err := csv.NewReader(&out).ReadAll()
			must(t, err)
			for _, cell := range rows[1] {
				if strings.IndexAny(cell, "=+-@") == 0 {
					t.Fatalf("a spreadsheet would run %q", cell)
				}
			}
		}
	})
}
