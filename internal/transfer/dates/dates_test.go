package dates

import (
	"testing"
	"time"
)

func textOf(d Date) string {
	if d.At.IsZero() {
		return ""
	}
	return d.At.Format(time.RFC3339)
}

func TestSpellings(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"2024-07-31T09:05:07.999Z": "2024-07-31T09:05:07Z", "2024-07-31 09:05:07.4+00": "2024-07-31T09:05:07Z",
		"2024-07-31 09:05:07 +0530 +0530": "2024-07-31T03:35:07Z", "2024-07-31T09:05:07-04:30": "2024-07-31T13:35:07Z",
		"2024-07-31 09:05": "2024-07-31T07:05:00Z", "2024/01/31": "2024-01-30T23:00:00Z", "03.04.2024 12:00 Uhr": "2024-04-03T10:00:00Z",
		"Jul 31, 2024 12:05 AM PDT": "2024-07-31T07:05:00Z", "7/31/2024 1:05:07 p.m.": "2024-07-31T11:05:07Z", "31-Jul-24": "2024-07-30T22:00:00Z",
		"Wed, 31 Jul 2024 09:05:07 GMT": "2024-07-31T09:05:07Z", "Wed Jul 31 09:05:07 UTC 2024": "2024-07-31T09:05:07Z",
		"Wed Jul 31 2024 09:05:07 GMT+0200 (CEST)": "2024-07-31T07:05:07Z", "31 de julio de 2024": "2024-07-30T22:00:00Z",
		"45504.5": "2024-07-31T10:00:00Z", "20240731": "2024-07-30T22:00:00Z", "1722416707000": "2024-07-31T09:05:07Z",
		"2024-02-16 08:26:17 (UTC-8)": "2024-02-16T16:26:17Z", "2024/01/15 9:12:44 AM GMT+5:30": "2024-01-15T03:42:44Z",
		"2024/07/15 9:12:44 AM AEST": "2024-07-14T23:12:44Z", "March 4, 2024 at 9:12:44\u202fAM PST": "2024-03-04T17:12:44Z",
		"2024-01-15 09:12 America/New_York": "2024-01-15T14:12:00Z", "2024-01-15 09:12 (Asia/Tokyo)": "2024-01-15T00:12:00Z",
		"3 février 2024 à 10:00": "2024-02-03T09:00:00Z", "2024-01-15 09:12 CST": "", "2021": "", "Mar-22": "", "?": "",
		"2024-02-30": "", "2024-07-31 25:00": "", "2024-07-31 09:05 IST": "", "12": "", "soon": "", "03/04/2024": "",
	} {
		if m, _ := Parse(text, "", berlin); textOf(m) != want {
			t.Errorf("%s: got %q, want %q", text, textOf(m), want)
		}
	}
}

func TestTheLocalZoneSettlesAnAbbreviation(t *testing.T) {
	for _, c := range []struct{ zone, abbreviation, want string }{
		{"America/Chicago", "CST", "15:00"}, {"Asia/Shanghai", "CST", "01:00"}, {"Europe/London", "BST", "08:00"}, {"Asia/Kolkata", "IST", "03:30"},
	} {
		local, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if d, err := Parse("2024-07-15 09:00 "+c.abbreviation, "", local); err != nil || d.At.Format("15:04") != c.want {
			t.Errorf("%s in %s: got %v (%v), want %s", c.abbreviation, c.zone, d.At, err, c.want)
		}
	}
}

// A date that is read is a plausible one, and each usual spelling of a moment gives that moment.
func FuzzDate(f *testing.F) {
	for i, seed := range []string{"2024-03-04T10:00:00.5+01:00", "4. März 2024 um 10:00 Uhr", "Mar 4th, 24 3:04 p.m. PST", "13/04/2024", "45000.5", "20240304", "1700000000000"} {
		f.Add(seed, uint32(i)*400_000_007, int8(i*8-24))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32, quarterHours int8) {
		if m, err := Parse(text, "", time.UTC); err == nil {
			if m.At.Year() < 1970 || m.At.Year() > 2201 || m.Vague <= 0 {
				t.Fatalf("%q is read as %+v", text, m)
			}
			if again, err := Parse(text, m.Shows, time.UTC); err != nil || again != m {
				t.Fatalf("%q is read as %+v, but in its own order as %+v (%v)", text, m, again, err)
			}
		}
		zone := time.FixedZone("", int(quarterHours)%49*900)
		at := time.Unix(1e8+int64(seconds), 0).In(zone)
		for layout, order := range map[string]Order{
			time.RFC3339: "", time.RFC1123Z: "", time.DateTime: "", time.ANSIC: "", time.RubyDate: "", "January 2, 2006 at 3:04:05 PM": "",
			"Mon Jan 02 2006 15:04:05 GMT-0700": "", "02.01.2006 15:04:05": "", "2/1/2006 15:04:05": DayFirst, "1/2/2006 3:04:05 pm": MonthFirst,
		} {
			if m, err := Parse(at.Format(layout), order, zone); err == nil && !m.At.Equal(at) || err != nil && layout != time.RubyDate {
				t.Errorf("%q is read as %v (%v)", at.Format(layout), m.At, err)
			}
		}
	})
}
