package binary_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

// anyPort is the only setting of these tests, since the default port may be taken.
var anyPort = map[string]string{"ASSENT_LISTEN": "127.0.0.1:0"}

func generatedKey(t *testing.T, folder, name string) string {
	t.Helper()
	key, err := os.ReadFile(filepath.Join(folder, "assent-data", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(key))
}

func TestFirstStartSaysWhereThingsAreAndKeepsItsFilesPrivate(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := serveIn(t, folder, anyPort)
	s.Subscribe(t, ana).Expect(t, http.StatusAccepted)

	for _, words := range []string{s.URL + "/\n", s.URL + "/inbox?", filepath.Join("assent-data", "api.key")} {
		if !strings.Contains(s.stdout.String(), words) {
			t.Errorf("the greeting lacks %q", words)
		}
	}
	s.expectUnsaid(t, generatedKey(t, folder, "api.key"), generatedKey(t, folder, "secret.key"))
	if form := s.Do(t, http.MethodGet, "/", "").Expect(t, http.StatusOK); !strings.Contains(form.Body, "/api/newsletter/subscribe") {
		t.Errorf("there is no signup form at /: %s", form.Body)
	}

	files, err := os.ReadDir(filepath.Join(folder, "assent-data"))
	if err != nil || len(files) < 3 {
		t.Fatalf("got %v and %v, want two keys and a database", files, err)
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode() != 0o600 {
			t.Errorf("%s has mode %v, want 0600", file.Name(), info.Mode())
		}
	}
}

func TestInboxOpensOnlyThroughThePrintedLink(t *testing.T) {
	t.Parallel()
	s := serveIn(t, t.TempDir(), anyPort)
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.awaitOutput(t, "mail sent")

	links := regexp.MustCompile(`http://\S+\?\S+`).FindAllString(s.output(), -1)
	if len(links) != 1 {
		t.Fatalf("the URLs with a query are %q, want one", links)
	}
	s.Do(t, http.MethodGet, "/inbox", "").Expect(t, http.StatusUnauthorized)
	s.Post(t, "/v1/inbox/wait", harness.Object{"email": ana}).Expect(t, http.StatusUnauthorized)
	if inbox := s.OpenLink(t, links[0]); !strings.Contains(inbox.Body, ana) {
		t.Errorf("the inbox does not show the mail: %s", inbox.Body)
	}
}

func TestBothFlowsWorkWithNoSetUpAndOutlastARestart(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := serveIn(t, folder, anyPort)
	bearer := "Bearer " + generatedKey(t, folder, "api.key")
	call := func(path string, body harness.Object, status int) harness.Object {
		t.Helper()
		return s.Post(t, path, body, "Authorization", bearer, "Idempotency-Key", "first").Expect(t, status).JSON(t)
	}

	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	s.Confirm(t, call("/v1/inbox/wait", harness.Object{"email": ana}, http.StatusOK)["link"].(string))
	created := call("/v1/email-verifications", harness.Object{"user_id": "42", "email": ben}, http.StatusCreated)
	mail := call("/v1/inbox/wait", harness.Object{"email": ben}, http.StatusOK)
	if mail["message_id"] != created["message_id"] {
		t.Errorf("the mail is %v, the attempt's %v", mail["message_id"], created["message_id"])
	}
	s.end(t, os.Interrupt, 0)

	s = serveIn(t, folder, anyPort)
	subscription := call("/v1/subscribers/lookup", harness.Object{"email": ana}, http.StatusOK)["subscriptions"].([]any)[0]
	if subscription.(harness.Object)["status"] != "confirmed" {
		t.Errorf("after the restart the subscription is %v", subscription)
	}
	consumed := call("/v1/email-verifications/"+created["id"].(string)+"/consume", harness.Object{"code": mail["code"]}, http.StatusOK)
	if consumed["status"] != "consumed" {
		t.Errorf("the code left the attempt as %v", consumed)
	}
}
