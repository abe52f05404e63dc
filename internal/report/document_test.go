package report

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

func catalog(t *testing.T) *locale.Catalog {
	t.Helper()
	languages, err := locale.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return languages
}

func TestEveryFieldHasALabel(t *testing.T) {
	english, seen := catalog(t).Language(locale.English), map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	var check func(record reflect.Type, isHeading bool)
	check = func(record reflect.Type, isHeading bool) {
		seen[record] = true
		for field := range record.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			inner := field.Type
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			isRecord := inner.Kind() == reflect.Struct && inner != reflect.TypeFor[time.Time]()
			if isRecord && !seen[inner] {
				check(inner, false)
			}
			needsLabel := !isRecord && inner.Kind() != reflect.Map
			if isHeading { // The address's own flags are remarks, and the subscriber is under the address.
				needsLabel = inner.Kind() != reflect.Bool && name != "subscriber"
			}
			if _, err := english.Text("report.field." + name); needsLabel && err != nil {
				t.Errorf("%s.%s has no label: add %s under [report.field] in each file of internal/locale/languages", record, field.Name, name)
			}
		}
	}
	check(reflect.TypeFor[ReportAddress](), true)
}

func TestThePageTranslatesAssentsWordsAndLeavesThePersonsAsText(t *testing.T) {
	r := AccessReport{Addresses: []ReportAddress{{
		Email:         "ana@example.org",
		Subscriber:    &ReportSubscriber{FirstName: "confirmed", Fields: map[string]string{"city": "<b>Köln</b>\x1b"}},
		Subscriptions: []ReportSubscription{{List: "pending", Status: "confirmed", ConfirmedAt: time.Date(2026, 3, 5, 14, 2, 7, 0, time.UTC)}},
	}}}
	document := r.Document(catalog(t).Language("de"), "Notizen")
	var page strings.Builder
	if err := document.WritePage(&page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`lang="de"`, "Vorname</bdi></dt><dd><bdi>confirmed", "&lt;b&gt;Köln", "<h3>pending</h3>", "<bdi>Bestätigt</bdi>", "5. März 2026, 14:02:07 UTC",
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, page.String())
		}
	}
	if strings.Contains(document.Text(), "\x1b") {
		t.Error("the text has a character that a terminal would obey")
	}
}
