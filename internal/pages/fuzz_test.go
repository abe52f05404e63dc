package pages

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/httplimit"
)

var contentTypes = []string{"application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b", "Multipart/Form-Data", ""}

func posted(t *testing.T, contentType, text string) (*body, error) {
	// Only the body counts: a link must not be able to tick the box.
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/?consent=true&email=eve@example.org", strings.NewReader(text))
	r.Header.Set("Content-Type", contentType)
	v := &visit{w: httptest.NewRecorder(), r: r}
	return &v.body, v.read()
}

// saysYes is loose: each way to consent matches it, unless it is written with escapes.
var saysYes = regexp.MustCompile(`(?is)consent.*(true|on|1|yes)|%[0-9a-f]{2}|\\u|quoted-printable`)

// A body never consents without saying so, a refusal quotes no address, and any text comes through a form unchanged.
func FuzzPublicBody(f *testing.F) {
	f.Add(uint8(0), `{"email":"ana@example.org","consent":true,"lists":["weekly"],"first_name":"Zoë"}`)
	f.Add(uint8(0), `{"email":["ana@example.org"],"consent":"false"}`)
	f.Add(uint8(1), `email=ana@example.org&consent=0&lists[]=weekly&list=`)
	f.Add(uint8(2), "--b\r\nContent-Disposition: form-data; name=\"consent\"\r\n\r\noff\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		got, err := posted(t, contentTypes[int(kind)%len(contentTypes)], text)
		switch {
		case err != nil && strings.Contains(err.Error(), "@"):
			t.Fatalf("the refusal is %q", err)
		case err == nil && (got.Consent && !saysYes.MatchString(text) || got.Email == "eve@example.org" && !strings.Contains(text, "example")):
			t.Fatalf("%q is read as %+v", text, got)
		}

		form := url.Values{"email": {text}, "first_name": {text}}.Encode()
		got, err = posted(t, contentTypes[1], form)
		if fits := len(form) <= httplimit.MaxBody; fits != (err == nil) || fits && (got.Email != text || got.FirstName != text || got.Consent) {
			t.Fatalf("%q came through a form as %+v (%v)", text, got, err)
		}
	})
}
