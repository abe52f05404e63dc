package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// FormType is the content type of a form.
const FormType = "application/x-www-form-urlencoded"

// A connection for each request, so that none is left open to delay a stop.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Do sends one request and follows no redirect. Of a whole URL only the path
// and query count. Headers come in name, value pairs. It may be called from any goroutine.
func (r *Replica) Do(t testing.TB, method, target, body string, headers ...string) Reply {
	t.Helper()
	reply, err := r.try(method, target, body, headers)
	if err != nil {
		t.Errorf("%s: %v", method, err)
	}
	return reply
}

func (r *Replica) try(method, target, body string, headers []string) (Reply, error) {
	u, err := url.Parse(target)
	if err != nil {
		return Reply{}, err
	}
	request, err := http.NewRequest(method, r.URL+u.RequestURI(), strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	for i := 0; i+1 < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, string(text)}, err
}

// Post sends JSON, without the API key.
func (r *Replica) Post(t testing.TB, path string, body Object, headers ...string) Reply {
	t.Helper()
	text, err := json.Marshal(body)
	if err != nil {
		t.Error(err)
	}
	return r.Do(t, http.MethodPost, path, string(text), append([]string{"Content-Type", "application/json"}, headers...)...)
}

// Call posts JSON with the API key.
func (r *Replica) Call(t testing.TB, path string, body Object, headers ...string) Reply {
	t.Helper()
	return r.Post(t, path, body, append([]string{"Authorization", "Bearer " + APIKey}, headers...)...)
}

// Read gets a path with the API key.
func (r *Replica) Read(t testing.TB, path string) Reply {
	t.Helper()
	return r.Do(t, http.MethodGet, path, "", "Authorization", "Bearer "+APIKey)
}

// ReadObject is Read for an object that must exist.
func (r *Replica) ReadObject(t testing.TB, path string) Object {
	t.Helper()
	return r.Read(t, path).Expect(t, http.StatusOK).JSON(t)
}

// ReadList returns the records on one page of a list.
func (r *Replica) ReadList(t testing.TB, path string) []Object {
	t.Helper()
	return Objects(r.ReadObject(t, path)["data"])
}

// PostForm sends a form as a page on any site would, with no cookie.
func (r *Replica) PostForm(t testing.TB, target string, form url.Values, headers ...string) Reply {
	t.Helper()
	headers = append([]string{"Content-Type", FormType, "Accept", "text/html"}, headers...)
	return r.Do(t, http.MethodPost, target, form.Encode(), headers...)
}
