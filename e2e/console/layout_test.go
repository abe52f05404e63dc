package console

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// madeUpYear gives the charts something to draw.
func madeUpYear(today time.Time) (stats []store.Stat) {
	random, readers := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for ago := range 365 {
		for i, from := range [][2]string{{"weekly", "form"}, {"weekly", "blog footer"}, {"offers", "api"}, {"(verification)", store.Any}} {
			requested := (8 + random.IntN(14) + (365-ago)/12 + 220/(1+4*min(ago-11, 11-ago)*min(ago-11, 11-ago))) / (i + 1)
			mailed := requested * 95 / 100
			confirmed, left := mailed*(78-5*i)/100, random.IntN(4)
			readers[from[0]] += confirmed - left
			for step, count := range map[funnel.Step]int{
				funnel.Requested: requested, funnel.Skipped: requested - mailed, funnel.Mailed: mailed, funnel.Delivered: mailed * 98 / 100,
				funnel.Confirmed: confirmed, funnel.Expired: mailed - confirmed, funnel.Joined: confirmed, funnel.Left: left,
				funnel.ConfirmedWithin(0): confirmed - confirmed/3 - confirmed/8, funnel.ConfirmedWithin(2 * time.Minute): confirmed / 3, funnel.ConfirmedWithin(10 * time.Minute): confirmed / 8,
			} {
				stats = append(stats, store.Stat{Day: today.AddDate(0, 0, -ago), Step: step, List: from[0], Source: from[1], Count: count})
			}
		}
	}
	for list, count := range readers {
		stats = append(stats, store.Stat{Day: store.Always, Step: funnel.Joined, List: list, Source: store.Any, Count: count})
	}
	return stats
}

// fits wants the page to need no sideways scrolling, and each control to have a name.
// With a folder in ASSENT_TEST_SCREENSHOTS, it also leaves pictures of the page there.
func (b *tab) fits(name string) *tab {
	b.T.Helper()
	b.do(chromedp.EmulateViewport(360, 640))
	if width := run(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)); width > 360 {
		b.T.Errorf("%s is %d wide", name, width)
	}
	expect.Equal(b.T, "controls without a label in "+name, run(b, chromedp.Evaluate[int](
		`[...document.querySelectorAll("input:not([type=hidden]), select")].filter(control => !control.labels.length).length`)), 0)

	if folder := os.Getenv("ASSENT_TEST_SCREENSHOTS"); folder != "" {
		for size, width := range map[string]int64{"phone": 360, "desktop": 1200} {
			for _, theme := range []string{"light", "dark"} {
				b.do(chromedp.EmulateViewport(width, 640), chromium.Command(emulation.SetEmulatedMedia,
					emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}))
				b.do(chromedp.EmulateViewport(width, run(b, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))))
				expect.NoError(b.T, os.WriteFile(filepath.Join(folder, name+"-"+size+"-"+theme+".png"), run(b, chromedp.CaptureScreenshot()), 0o600))
			}
		}
	}
	return b
}

func TestEveryPageFitsASmallPhone(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("name = \"Dev Fieldnotes\"\n[limits]\nsurge_per_hour = 8\nchallenge = \"off\"\nip_per_minute = 0\n"+weekly+offers))
	b := newTab(t, s).fits("empty")
	b.open("/console/outbox").fits("outbox-empty")
	addStats(t, s, madeUpYear(todayAt(s))...)
	s.Stop() // it has summed up the past, which does not change outside a test
	s = s.Start(t)
	b.Replica = s
	b.open("/console").fits("overview")

	long := strings.Repeat("long", 16) + "@example.org"
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.SMTP.Wait(t, ana)
	s.Drain(t)
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.Clock.Advance(40 * time.Minute)
	join(t, s, ana)
	verify(t, s, "42", ana)
	s.Subscribe(t, ana, "offers").Expect(t, http.StatusAccepted)
	s.Drain(t)
	s.Verify(t, "42", "new", long).Expect(t, http.StatusCreated)
	s.Drain(t)
	s.Bounce(t, long)
	for _, email := range []string{ben, cy, dee, "eve@example.org", "fay@example.org", "hal@example.org", "ida@example.org", "jo@example.org", "gus@example.org"} {
		s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
	}
	o := newOperator(t, s)
	o.makeKey("Support desk", "read", "subscribe")
	o.open("/console/checkup").press("Run the check-up")
	o.await("/console/checkup", "The check-up ran")

	b.open("/console?period=year&list=(verification)").fits("verifications")
	for _, name := range []string{"readers", "search", "lists", "mails", "export", "checkup", "keys"} {
		b.open("/console/" + name).fits(name)
	}
	b.press("Revoke").fits("revoke")
	b.open("/console/keys").fill("#name", "Shop").do(chromedp.Click(chromedp.CSS("[value=read]"))).press("Make the key").fits("new-key")
	b.open(held).shows("gus@example.org").fits("outbox").press("Discard all").fits("discard")
	b.open(held).press("Discard Confirmation mail").fits("discard-one")
	b.open("/console/readers?source=form").fill("#q", "example").press("Show readers").shows(ana).fits("readers-filtered")
	b.find("42").fits("user")
	b.find("nobody@example.org").fits("unknown")
	b.find(ana).fits("reader").press("Unsubscribe from The Weekly").fits("unsubscribe")
	b.find(long).fits("stopped").press("Erase this person").fits("erase").press("Erase for good").fits("receipt")
	b.open("/console/import").choose(oldList+"eve@example.org,Eve,gold\n").fill("#list", "The").submit("Preview the import", "gold").fits("questions")
	b.choose(oldList).fill("#consent_source", "Signup form on example.org").submit("Preview the import", "Nothing has been changed yet").fits("import")
	b.open("/console/activity").fits("activity").press("Sign out").fits("sign-in")

	var setUp struct {
		Link string `json:"sign_in_link"`
	}
	s.Env["ASSENT_ORIGIN"] = s.URL
	expect.NoError(t, json.Unmarshal([]byte(program.Output(t, s.Env, "init", "--json")), &setUp))
	b.do(chromedp.Navigate(setUp.Link)).fits("sign-in-link").press("Sign in").shows("No backups are scheduled")
}
