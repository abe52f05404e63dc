package console

import (
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const oldList = `Email,First Name,Status
ana@example.org,Ana,subscribed
ben@example.org,Ben,unsubscribed
cy@example.org,Cy,subscribed
not an address,Dee,subscribed
`

func uploadOf(token, file string, fields ...string) (body, contentType string) {
	var text strings.Builder
	form := multipart.NewWriter(&text) // writing to memory cannot fail
	_ = form.WriteField("form_token", token)
	part, _ := form.CreateFormFile("files", "readers.csv")
	_, _ = io.WriteString(part, file)
	for i := 0; i < len(fields); i += 2 {
		_ = form.WriteField(fields[i], fields[i+1])
	}
	_ = form.Close()
	return text.String(), form.FormDataContentType()
}

func (o *operator) upload(token, file string, fields ...string) *page {
	o.t.Helper()
	body, contentType := uploadOf(token, file, append(fields, "list", "weekly")...)
	return o.send(http.MethodPost, "/console/import", body, "Content-Type", contentType)
}

func TestAPreviewChangesNothingAndAnyReplicaTakesTheImport(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(weekly))
		s, other := d.Start(t), d.Start(t)
		s.Call(t, "/v1/unsubscribes", harness.Object{"email": cy}).Expect(t, http.StatusOK)
		o := newOperator(t, s)
		token := o.formToken()
		o.upload(token, oldList, "do", "import").shows("Nothing was imported", "fill in “Where did they agree?”").lacks("--")
		o.upload(token, "email\nana@example.org\n").shows("does not show who is subscribed", "also fill in").lacks("--")
		o.upload(token, oldList, "timezone", "Mars").shows("“Time zone” must be").lacks("--")
		o.upload(token, oldList, "consent_source", "old form").
			shows("Preview", "1 carried over", "1 noted as unsubscribed", "1 kept out", "readers.csv, line 5", "Import into The Weekly")
		body, contentType := uploadOf(token, oldList, "do", "import", "consent_source", "old form")
		o.send(http.MethodPost, "/console/import", body[:len(body)-20], "Content-Type", contentType).shows("did not arrive whole")
		expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 1)

		o.on(other).upload(token, oldList, "do", "import", "consent_source", "old form").shows("The import is done", "1 carried over")
		expectStatus(t, s, ana, "confirmed")
		expectStatus(t, s, ben, "unsubscribed")
		expect.Equal(t, "mails", s.Count(t, "attempts"), 0)
		o.find(ana).shows("Imported into The Weekly", "“old form”")
		o.open("/console").shows("Readers now 1 Joined 0 and 1 imported")

		export := o.open("/console/export").press("Download", "status", "confirmed")
		expect.Text(t, export.Header.Get("Content-Disposition"), "attachment", ".csv")
		expect.Equal(t, "the export", export.Body, "\ufeff"+s.Read(t, "/v1/exports/subscribers?status=confirmed").Body)
		expect.Text(t, export.Body, ana)
		expect.Text(t, o.open("/console/export").press("As JSON", "what", "ledger").Body, `"action":"imported"`)
		o.open("/console/export").press("Download", "format", "pdf").has(http.StatusUnprocessableEntity)
		o.open("/console/activity").shows("Preview an import of 1 file into The Weekly", "Import 1 file into The Weekly",
			"Export the readers of all lists (subscribed)", "Export the consent records")
	})
}
