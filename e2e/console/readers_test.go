package console

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var madeUpAddress = regexp.MustCompile(`\w+@example\.org`)

// namesIn are the parts before the @, in their order.
func namesIn(text string) string {
	return strings.ReplaceAll(strings.Join(madeUpAddress.FindAllString(text, -1), " "), "@example.org", "")
}

func (p *page) lists(names string) *page {
	p.t.Helper()
	expect.Equal(p.t, "the readers at "+p.url, namesIn(harness.TextOf(p.Root)), names)
	return p
}

// follow opens the first link whose own text, with that of what holds it, starts so.
func (p *page) follow(words string) *page {
	p.t.Helper()
	for _, link := range harness.Elements(p.Root, "a") {
		if strings.HasPrefix(harness.TextOf(link), words) || strings.HasPrefix(harness.TextOf(link.Parent.Parent), words) {
			return p.open(harness.Attributes(link)["href"])
		}
	}
	p.t.Fatalf("there is no link %q", words)
	return nil
}

func joinFrom(t *testing.T, s *harness.Replica, email, name, source string) {
	t.Helper()
	signup := harness.Object{"email": email, "consent": true, "list": "weekly", "first_name": name, "source": source}
	s.Post(t, "/api/newsletter/subscribe", signup).Expect(t, http.StatusAccepted)
	s.ConfirmCode(t, email, s.SMTP.Wait(t, email).Code)
}

func TestReadersAreListedSearchedAndExportedByTheSameFilters(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(withoutLimits+weekly+offers))
		o := newOperator(t, s)
		o.upload(o.formToken(), "email,status\nold@example.org,active\ngone@example.org,unsubscribed\n",
			"do", "import", "consent_source", "old form").shows("The import is done")
		joinFrom(t, s, ana, "<b>Émilie</b>", "blog")
		joinFrom(t, s, ben, "Ben", "")
		s.Clock.Advance(48 * time.Hour)
		today, o := todayAt(s).Format(time.DateOnly), newOperator(t, s)
		yesterday := todayAt(s).AddDate(0, 0, -1).Format(time.DateOnly)
		joinFrom(t, s, cy, "", "blog")
		s.Subscribe(t, dee, "offers").Expect(t, http.StatusAccepted)
		s.Leave(t, ben, "weekly")
		s.Bounce(t, cy)
		// A stranger's signup changes nothing that a filter looks at.
		for _, email := range []string{ana, ben} {
			s.Post(t, "/api/newsletter/subscribe", harness.Object{"email": email, "consent": true, "list": "weekly", "source": "junk"})
		}

		for query, want := range map[string]struct{ console, api string }{
			"list=offers":                         {"dee", "dee"},
			"status=unsubscribed":                 {"ben gone", "ben gone"},
			"source=blog":                         {"cy ana", "cy ana"},
			"source=junk":                         {"", ""},
			"source=import:file&status=confirmed": {"old", "old"},
			"policy_version=2026-09":              {"ben cy ana", "cy ben ana"},
			"since=" + today:                      {"ben dee cy", "dee cy ben"},
			"until=" + yesterday:                  {"ana", "ana"},
			"q=%C3%A9MIL":                         {"ana", "ana"},
			"q=e&list=offers":                     {"dee", "dee"},
			"q=%25":                               {"", ""},
		} {
			fields, _ := url.ParseQuery(query)
			var typed []string
			for name := range fields {
				typed = append(typed, name, fields.Get(name))
			}
			listing := o.open("/console/readers").press("Show readers", typed...).lists(want.console)
			expect.NoText(t, listing.url, "q=")
			expect.Equal(t, "the API's "+query, namesIn(s.Read(t, "/v1/subscribers?order=newest&"+query).Body), want.api)
			exported := namesIn(s.Read(t, "/v1/exports/subscribers?"+query).Body)
			expect.Equal(t, "the API's export of "+query, exported, namesIn(s.Read(t, "/v1/subscribers?"+query).Body))
			if want.console != "" {
				expect.Equal(t, "the console's export of "+query, namesIn(listing.press("Export all").Body), exported)
			}
		}
		first := s.ReadObject(t, "/v1/subscribers?order=newest&limit=2")
		expect.Equal(t, "the second page", namesIn(s.Read(t, fmt.Sprint("/v1/subscribers?order=newest&limit=2&after=", first["next"])).Body), "ben ana")
		expect.Equal(t, "the mailable", namesIn(s.Read(t, "/v1/subscribers?order=newest&status=confirmed&suppressed=false").Body), "ana old")
		expect.Text(t, s.Read(t, "/v1/exports/subscribers?q=gone").Body, "gone@example.org,,weekly,unsubscribed,false,,,,false")

		overview := o.open("/console?list=weekly").shows("Readers now 2 and 1 whose mail is stopped")
		overview.follow("Readers now").lists("ana old").shows("<b>Émilie</b>", "No date")
		overview.follow("1 whose mail").lists("cy")
		overview.follow("Joined").lists("ana")
		overview.follow("Left").lists("ben")
		overview.follow("blog").lists("cy ana")
		o.find("émi").lists("ana")

		o.open("/console/readers").press("Show readers", "q", "kept", "since", today, "until", yesterday).
			has(http.StatusUnprocessableEntity).shows("“To” must be").press("Show readers", "until", "").shows("Nobody matches")
		for _, bad := range []string{"since=yesterday", "order=best", "list=none", "q=%00", "q=" + strings.Repeat("a", 256)} {
			field, _, _ := strings.Cut(bad, "=")
			expect.Text(t, s.Read(t, "/v1/subscribers?"+bad).Expect(t, http.StatusUnprocessableEntity).Body, field)
		}

		s.Erase(t, harness.Object{"email": cy})
		o.open("/console/readers?source=blog").lists("ana")
		o.open("/console?list=weekly").shows("Readers now 2").lacks("whose mail is stopped")
		o.open("/console/activity").shows("Look through the readers").lacks("MIL")
	})
}

func TestTheListingOfReadersIsPaged(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	file := "email,status,confirmed_at\n"
	for i := range 52 {
		file += fmt.Sprintf("r%d@example.org,active,2020-01-01T00:%02d:00Z\n", i, 59-i)
	}
	o := newOperator(t, s)
	o.upload(o.formToken(), file, "do", "import", "consent_source", "old form").shows("The import is done")
	o.open("/console/readers").shows("r0@", "r49@").follow("Show older").lists("r50 r51").lacks("Show older")
	expect.Equal(t, "readers on a search's second page", len(strings.Fields(namesIn(o.find("example").follow("Show older").Body))), 2)
	o.open("/console/readers?after=-99999999999999999999_x").shows("r0@")
}

func TestMadeUpSourcesDoNotHideOneThatBringsReaders(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(withoutLimits+weekly))
	flood := func() {
		for i := range 45 {
			signup := harness.Object{"email": fmt.Sprintf("bot%d@example.org", i), "consent": true, "source": fmt.Sprint("junk", i)}
			s.Call(t, "/v1/subscriptions", signup).Expect(t, http.StatusAccepted)
		}
	}
	flood()
	form := newVisitor(t, s).open("/?utm_source=podcast")
	action, fields := form.form("Subscribe")
	fields.Set("email", ana)
	fields.Set("consent", "1")
	form.post(action, fields)
	code := s.SMTP.Wait(t, ana).Code
	s.Drain(t)
	s.ConfirmCode(t, ana, code)
	newOperator(t, s).open("/console").shows("Mails confirmed podcast 1 1 1 100%", "Everywhere else 34 34 0")

	s.Clock.Advance(24 * time.Hour)
	flood()
	s.Post(t, "/api/newsletter/subscribe", harness.Object{"email": ben, "consent": true, "source": "podcast"})
	s.Drain(t)
	newOperator(t, s).open("/console").shows("Mails confirmed podcast 2 2 1 50%")

	for query, want := range map[string]string{"source=a&utm_source=b": "a", "source=%00&utm_source=b": "b", "source=" + strings.Repeat("a", 256): ""} {
		_, fields := newVisitor(t, s).open("/?" + query).form("Subscribe")
		expect.Equal(t, "the source of "+query, fields.Get("source"), want)
	}
}
