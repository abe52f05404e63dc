package view_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

func getAsset(t *testing.T, url string) *httptest.ResponseRecorder {
	t.Helper()
	answer := httptest.NewRecorder()
	renderer(t, site()).ServeAsset(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody))
	return answer
}

func TestLinkedAssetsAreCachedForLong(t *testing.T) {
	doc := render(t, site(), view.Trouble{})
	for rel, contentType := range map[string]string{"stylesheet": "text/css; charset=utf-8", "icon": "image/svg+xml"} {
		link := only(t, doc.where("rel", rel)).attr("href")
		for _, url := range []string{link, strings.TrimPrefix(link, base)} {
			answer := getAsset(t, url)
			header := answer.Header()
			if answer.Code != http.StatusOK || answer.Body.Len() == 0 ||
				header.Get("Content-Type") != contentType || !strings.Contains(header.Get("Cache-Control"), "immutable") {
				t.Errorf("%s: %d, %d bytes, %v", url, answer.Code, answer.Body.Len(), header)
			}
		}
	}
}

func TestAnotherVersionsAssetIsNotKept(t *testing.T) {
	answer := getAsset(t, "/assets/pages.css?v=older")
	if answer.Code != http.StatusOK || answer.Header().Get("Cache-Control") != "no-cache" {
		t.Errorf("got %d, %v", answer.Code, answer.Header())
	}
}

func TestUnknownAssetIsNotFound(t *testing.T) {
	for _, url := range []string{"/assets/", "/assets/layout.html"} {
		if code := getAsset(t, url).Code; code != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", url, code)
		}
	}
}
