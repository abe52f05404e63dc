package client_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// It calls every method, against a server that has the OpenAPI file's routes and notes which were asked for.
func TestEveryRouteHasAMethod(t *testing.T) {
	t.Parallel()
	var file struct{ Paths map[string]map[string]any }
	expect.NoError(t, json.Unmarshal([]byte(start(t, harness.SQLite, "").Read(t, "/openapi.json").Body), &file))
	var uncalled sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the client calls %s %s, which is no route", r.Method, r.URL.Path)
		w.WriteHeader(http.StatusNotFound)
	})
	for path, methods := range file.Paths {
		if !strings.HasPrefix(path, "/v1/") {
			continue
		}
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			uncalled.Store(route, true)
			mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
				uncalled.Delete(route)
				w.WriteHeader(http.StatusTeapot)
			})
		}
	}
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, method := range reflect.ValueOf(connect(t, server.URL)).Methods() {
		callWithAnything(t, method)
	}
	for route := range uncalled.Range {
		t.Errorf("the client has no method for %s", route)
	}
}

func callWithAnything(t *testing.T, method reflect.Value) {
	var arguments []reflect.Value
	for parameter := range method.Type().Ins() {
		argument := reflect.Zero(parameter)
		for _, sample := range []any{t.Context(), []string{ada}, strings.NewReader(""), io.Discard} {
			if reflect.TypeOf(sample).AssignableTo(parameter) {
				argument = reflect.ValueOf(sample)
			}
		}
		arguments = append(arguments, argument)
	}
	// An iterator sends nothing until it is used.
	if result := method.Call(arguments)[0]; result.Kind() == reflect.Func {
		for range result.Seq2() {
			break
		}
	}
}

func TestAListIsSavedFilledAndReadBack(t *testing.T) {
	t.Parallel()
	c, ctx := connect(t, start(t, harness.SQLite, "").URL), t.Context()

	must(c.SaveList(ctx, client.List{Key: "tips", Name: "Tips", ConsentText: "Send me tips.", PolicyVersion: "1"}))(t)
	tips := *must(c.List(ctx, "tips"))(t)
	tips.Fields = []client.ListField{{Key: "town", Label: "Town"}}
	must(c.SaveList(ctx, tips))(t)
	tips.Name = "Stale"
	expectRefusal(t, errorOf(c.SaveList(ctx, tips)), client.ErrListChanged)
	expect.Equal(t, "lists", len(collect(t, c.Lists(ctx))), 2)

	const file = "email,status,confirmed_at\nada@example.org,odd,2020-01-02T03:04:05Z\n"
	options := client.ImportOptions{List: "tips", ConsentSource: "the old form"}
	refused := expectRefusal(t, errorOf(c.Import(ctx, strings.NewReader(file), options)), client.ErrUnknownWords)
	expect.Equal(t, "the option to set", refused.Questions[0].Option, "map")
	options.Map = []string{"odd=confirmed"}
	expect.Equal(t, "imported", must(c.Import(ctx, strings.NewReader(file), options))(t).Imported, 1)

	search := client.Search{Text: "ada", List: "tips", Since: time.Unix(1e9, 1), Suppressed: new(false), NewestFirst: true}
	id := collect(t, c.SearchSubscribers(ctx, search))[0].ID
	var exported strings.Builder
	expect.NoError(t, c.Export(ctx, &exported, client.ExportOptions{Format: "jsonl", Search: search}))
	expect.NoError(t, c.Export(ctx, &exported, client.ExportOptions{Ledger: true}))
	expect.Equal(t, "addresses in both exports", strings.Count(exported.String(), ada), 2)

	expect.Equal(t, "the proof", must(c.Proof(ctx, id))(t).Events[0].Action, "imported")
	expect.Equal(t, "its subscriber", must(c.ProofByEmail(ctx, ada))(t).SubscriberID, id)
	for _, document := range [][]byte{
		must(c.ProofPage(ctx, ada))(t), must(c.AccessReport(ctx, client.Person{Email: ada}))(t),
		must(c.AccessReportPage(ctx, client.Person{Email: ada}, "de"))(t),
	} {
		expect.Equal(t, "the document names Ada", strings.Contains(string(document), ada), true)
	}

	expect.Equal(t, "to invite", must(c.Invite(ctx, client.InviteRequest{List: "tips", Audience: "outdated", DryRun: true}))(t), 1)
	expect.Equal(t, "unanswered", must(c.UnsubscribeUnanswered(ctx, "tips", true))(t), 0)
	expect.Equal(t, "imported readers", must(c.Invitations(ctx, "tips"))(t).Imported, 1)
	expect.Equal(t, "runs", len(must(c.StopInvitations(ctx, "tips"))(t).Runs), 0)

	expect.NoError(t, c.Subscribe(ctx, client.Signup{Email: ada, Consent: true, Lists: []string{"weekly"}}))
	expect.Equal(t, "the signup", collect(t, c.Signups(ctx, id))[0].Attempt.Email, ada)
	must(c.CreateVerification(ctx, ofAda))(t)
	expect.Equal(t, "the user", collect(t, c.VerificationsByEmail(ctx, ada))[0].UserID, ofAda.UserID)

	expect.NoError(t, c.Suppress(ctx, client.Suppression{Email: ada, Reason: "bounce"}))
	expect.Equal(t, "suppressed", must(c.Subscriber(ctx, id))(t).Suppressed, "bounce")
	expect.Equal(t, "lifted", must(c.LiftSuppression(ctx, ada, "the mailbox is back"))(t).Suppressed, "")
	expect.Equal(t, "audit lines", len(collect(t, c.Audit(ctx, client.AuditSearch{Action: "lift-suppression"}))), 1)
}
