package openapi

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestEveryOperationIsExplainedWithExamplesThatFit(t *testing.T) {
	t.Parallel()
	s := fetchSpec(t, harness.Start(t, harness.SQLite, harness.Options{}))
	for _, o := range append(slices.Collect(maps.Values(s.operations)), s.Webhooks["event"]["post"]) {
		if o.Summary == "" || o.Description == "" || len(o.Tags) != 1 || o.Security == nil {
			t.Errorf("%s lacks a summary, description, tag or security: add it to internal/api/openapi/notes.toml", o.OperationID)
		}
		for _, p := range o.Parameters {
			if p.Required && p.Example == nil || p.Example != nil && len(s.validate(p.Schema, p.Example)) > 0 {
				t.Errorf("%s has no example of %s that fits", o.OperationID, p.Name)
			}
		}
		for _, body := range append(slices.Collect(maps.Values(o.Responses)), o.RequestBody) {
			if body != nil {
				expectExamplesFit(t, s, o.OperationID, body)
			}
		}
	}
	if key := s.operations["create-verification"].Parameters[0]; key.Name != "Idempotency-Key" || !key.Required {
		t.Errorf("got %+v, want a required Idempotency-Key", key)
	}
}

func expectExamplesFit(t *testing.T, s *spec, id string, body *response) {
	for mediaType, content := range body.Content {
		var examples []any
		if content.Example != nil {
			examples = append(examples, content.Example)
		}
		for _, example := range content.Examples {
			examples = append(examples, example.Value)
		}
		if len(examples) == 0 && strings.HasSuffix(mediaType, "json") {
			t.Errorf("%s has no example of its %s", id, mediaType)
		}
		for _, example := range examples {
			if faults := s.validate(content.Schema, example); len(faults) > 0 {
				t.Errorf("an example of %s does not fit: %v", id, faults)
			}
		}
	}
}

// The validator in these tests lets null past an enum, and others do not.
func TestAnEnumThatMayBeNullListsNull(t *testing.T) {
	t.Parallel()
	s, found := fetchSpec(t, harness.Start(t, harness.SQLite, harness.Options{})), 0
	for name, schema := range s.Components.Schemas {
		for field, property := range schema.Properties {
			if property.Nullable && len(property.Enum) > 0 {
				if found++; !slices.Contains(property.Enum, nil) {
					t.Errorf("%s.%s does not", name, field)
				}
			}
		}
	}
	if found == 0 {
		t.Error("the file has no such enum")
	}
}

func TestTheReferencePageHasItAllAndLoadsNothing(t *testing.T) {
	t.Parallel()
	const origin = "https://example.org/assent"
	r := harness.Start(t, harness.SQLite, harness.Options{Env: map[string]string{"ASSENT_ORIGIN": origin}})
	reply := r.Do(t, http.MethodGet, "/assent/docs", "", "Host", "other.example").Expect(t, http.StatusOK)
	root, err := html.Parse(strings.NewReader(reply.Body))
	if err != nil {
		t.Fatal(err)
	}
	style := sha256.Sum256([]byte(harness.Elements(root, "style")[0].FirstChild.Data))
	if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+"';") {
		t.Errorf("the policy %q does not allow just the page's own style", policy)
	}
	if !strings.Contains(reply.Body, origin+"/v1/email-verifications") || strings.Contains(reply.Body, "other.example") {
		t.Error("the commands do not go to the origin")
	}

	ids, wanted := map[string]bool{}, slices.Collect(maps.Keys(fetchSpec(t, r).operations))
	for node := range root.Descendants() {
		attributes := harness.Attributes(node)
		ids[attributes["id"]] = true
		if anchor, is := strings.CutPrefix(attributes["href"], "#"); is {
			wanted = append(wanted, anchor)
		} else if node.Data == "script" || !slices.Contains([]string{"", "openapi.json", "data:,"}, attributes["href"]+attributes["src"]) {
			t.Errorf("the page has a %s with %v", node.Data, attributes)
		}
	}
	for _, id := range wanted {
		if !ids[id] {
			t.Errorf("the page has no #%s", id)
		}
	}
}

func TestTheManualNamesEveryRouteAndCode(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	s := fetchSpec(t, harness.Start(t, harness.SQLite, harness.Options{}))
	names := slices.Clone(s.Components.Schemas["Problem"].Properties["code"].Enum)
	for _, o := range s.operations {
		names = append(names, o.method+" "+o.path)
	}
	for _, name := range names {
		if !regexp.MustCompile("`" + regexp.QuoteMeta(name.(string)) + "[`?]").Match(manual) {
			t.Errorf("docs/api.md does not name %s", name)
		}
	}
}
