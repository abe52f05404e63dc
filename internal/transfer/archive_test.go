package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

func TestZipsAsDownloaded(t *testing.T) {
	for want, file := range map[string]File{
		"a confirmed; b unsubscribed; c bounced; d pending": zipOf(t,
			"subscribed_email_audience_export_1.csv", mailchimp+"LAST_CHANGED\na@example.org,2,,,",
			"unsubscribed_email_audience_export_1.csv", mailchimp+"UNSUB_TIME\nb@example.org,2,,,",
			"cleaned_email_audience_export_1.csv", mailchimp+"CLEAN_TIME\nc@example.org,2,,,",
			"nonsubscribed_email_audience_export_1.csv", mailchimp+"LAST_CHANGED\nd@example.org,2,,,",
			"sms_only_audience_export_1.csv", "Email Address,Phone\n,123", "__MACOSX/._subscribed.csv", "\x00\x05"),
		"a confirmed": zipOf(t, "email_list.notes.csv", "email,active_subscription,email_disabled\na@example.org,false,false",
			"posts.csv", "post_id,title\n1,Hello", "posts/1.opens.csv", "post_id,email\n1,gone@example.org", "posts/1.html", "<p>"),
		"a confirmed; b unsubscribed": zipOf(t, "active.csv", "a@example.org", "unsubscribed.csv", "b@example.org", "readme.txt", "Hello", "logo.png", ""),
	} {
		batch, err := read(t, asConfirmed, file)
		must(t, err)
		if got := summary(t, batch); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestZipsThatAreRefused(t *testing.T) {
	truncated := zipOf(t, "a.csv", "a@example.org")
	truncated.Size -= 10
	for want, file := range map[string]File{
		"damaged": truncated, "workbook": zipOf(t, "[Content_Types].xml", ""),
		"no addresses can be read": zipOf(t, "a.csv", "a@example.org", "unsubscribed.json", "[]"), "no CSV file": zipOf(t, "a.png", ""),
		"may say who left": zipOf(t, "a.csv", "a@example.org", "weg.xls", ""),
	} {
		if _, err := read(t, asConfirmed, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "a.csv", UncompressedSize64: sheet.MaxBytes + 1})
	must(t, errors.Join(err, archive.Close()))
	if _, err := read(t, asConfirmed, fileOf("big.zip", packed.String())); !errors.Is(err, sheet.ErrTooLarge) {
		t.Errorf("got %v, want it too large", err)
	}
}

func TestSpoolBringsEachPersonTogetherThroughItsFile(t *testing.T) {
	s := newSpool(1000)
	defer s.Close()
	for _, status := range []consent.Status{consent.Confirmed, consent.Unsubscribed, consent.Confirmed} {
		for i := range 200 {
			a, err := address.Parse(fmt.Sprintf("r%d@example.org", i*77%200))
			must(t, errors.Join(err, s.add(&entry{Claim: consent.Claim{Address: a, Status: status, ConfirmedAt: today}})))
		}
	}
	people, last := 0, ""
	for person, err := range s.People() {
		must(t, err)
		if c := person.Claims[0]; c.Address.Key <= last || person.Rows != 3 || len(person.Claims) != 2 || !c.ConfirmedAt.Equal(today) || !c.LeftBy.IsZero() {
			t.Fatalf("after %s came %+v", last, person)
		}
		people, last = people+1, person.Claims[0].Address.Key
	}
	if people != 200 || len(s.runEnds) < 2 {
		t.Errorf("got %d people from %d runs", people, len(s.runEnds))
	}
}

// A database remembers by this digest when a set of opt-outs was first imported.
func TestTheDigestOfOptOutsIsTheSameInEveryRelease(t *testing.T) {
	batch, err := read(t, Options{}, fileOf("a.csv", "email,status\na@example.org,unsubscribed\nb@example.org,complained"))
	must(t, err)
	if got := batch.WithdrawalsDigest(); got != "a52d01258fb9228f87d3120e81efd3a7" {
		t.Errorf("got %s", got)
	}
}
