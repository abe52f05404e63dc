package operations_test

import (
	"encoding/hex"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/secret"
)

func (s *surgeRig) newKey(name string, scopes ...string) string {
	s.t.Helper()
	stdout, _ := s.assent(0, "keys", "create", name, "--scope", strings.Join(scopes, ","))
	return strings.TrimSpace(stdout)
}

var publicPath = regexp.MustCompile(`^/(api/(newsletter|verify)/|newsletter/|verify/|u/|webhooks/resend$|healthz$|readyz$)`)

func TestEveryRouteRefusesAKeyWithoutItsScope(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRigOn(t, harness.Deploy(t, db, harness.Options{Config: noLimits, Env: map[string]string{"ASSENT_MAIL": "capture"}}))
		keys := map[string]string{}
		for _, each := range access.Scopes {
			_, key, err := s.app.APIKeys.Create(t.Context(), s.app.APIKeys.SettingsKey(), "only "+string(each.Scope), []string{string(each.Scope)})
			expect.Equal(t, "making a key", err, nil)
			keys[string(each.Scope)] = key
		}
		routes := 0
		for path, operations := range s.ReadObject(t, "/openapi.json")["paths"].(object) {
			for method, operation := range operations.(object) {
				var takes []string
				ways, _ := operation.(object)["security"].([]any)
				for _, way := range ways {
					takes = append(takes, way.(object)["key"].([]any)[0].(string))
				}
				if len(takes) == 0 {
					expect.Equal(t, path+", which takes no key, is on the public side", publicPath.MatchString(path), true)
					continue
				}
				if routes++; keys[takes[0]] == "" {
					t.Errorf("%s %s takes %v, which is no scope", method, path, takes)
				}
				// A broken query is refused right after the key, so no route does its work.
				target := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, uuid.NewString()) + "?%"
				for scope, key := range keys {
					want := http.StatusForbidden
					if slices.Contains(takes, scope) {
						want = http.StatusUnprocessableEntity
					}
					expect.Equal(t, method+" "+path+" with the scope "+scope, s.Do(t, strings.ToUpper(method), target, "", "Authorization", "Bearer "+key).Status, want)
				}
			}
		}
		if routes < 20 {
			t.Errorf("only %d routes are described", routes)
		}
		// The description could name the wrong scope, so the gravest are spelled out.
		for scope, key := range keys {
			for route, only := range map[string]string{"POST /v1/erasures": "erase", "GET /v1/subscribers": "read", "POST /v1/inbox/wait": "manage"} {
				method, path, _ := strings.Cut(route, " ")
				expect.Equal(t, route+" refuses the scope "+scope, s.Do(t, method, path, "", "Authorization", "Bearer "+key).Status == http.StatusForbidden, scope != only)
			}
		}
	})
}

func TestAKeyIsStoredAsADigestAndRevokedAtOnceEverywhere(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits)
		replicas, key := []*harness.Replica{s.Replica, s.Start(t)}, s.newKey("shop", "read", "metrics")
		expectStatus := func(key string, status int) {
			t.Helper()
			for _, replica := range replicas {
				replica.Do(t, http.MethodGet, "/v1/subscribers", "", "Authorization", "Bearer "+key).Expect(t, status)
				replica.Do(t, http.MethodGet, "/metrics", "", "Authorization", "Bearer "+key).Expect(t, status)
			}
		}
		expectStatus(key, http.StatusOK)
		expectStatus(key+"x", http.StatusUnauthorized)

		stored := harness.Rows(t, s.DB, `SELECT digest FROM api_keys`)[0][0].([]byte)
		expect.Equal(t, "the digest", stored, secret.Digest(key))
		expectStatus("assent_"+hex.EncodeToString(stored), http.StatusUnauthorized)
		listed, _ := s.assent(0, "keys", "--json")
		expect.Text(t, listed, `"name":"shop","scopes":["read","metrics"]`)
		random := strings.TrimPrefix(key, "assent_")
		expect.NoText(t, strings.Join(s.Dump(t), "\n")+listed+s.Logs.String(), random, hex.EncodeToString([]byte(random)))

		s.assent(0, "keys", "revoke", "shop")
		expectStatus(key, http.StatusUnauthorized)
		expectStatus(s.newKey("shop", "all"), http.StatusOK)
		expectStatus(key, http.StatusUnauthorized)
	})
}

func TestKeyCommandsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := startRig(t, harness.SQLite, noLimits)
	s.newKey("shop", "verify")
	for want, args := range map[string][]string{
		"in use":          {"create", "shop", "--scope", "read"},
		"verify, subscri": {"create", "other", "--scope", "raed"},
		"name of its own": {"create", " ", "--scope", "read"},
		"64":              {"create", strings.Repeat("x", 65), "--scope", "read"},
		"No key in use":   {"revoke", "other"},
		"in the settings": {"revoke", "ASSENT_API_KEY"},
	} {
		_, complaint := s.assent(1, append([]string{"keys"}, args...)...)
		expect.Text(t, complaint, want)
	}
	expect.Equal(t, "keys", s.count(`api_keys`), 1)
}

func TestAKeyNeitherGivesNorEndsMoreThanItHas(t *testing.T) {
	t.Parallel()
	s := startRig(t, harness.SQLite, noLimits)
	s.newKey("eraser", "erase")
	keeper := must(s.app.APIKeys.Authenticate(t.Context(), s.newKey("keeper", "keys", "read")))
	for scope, may := range map[string]bool{"read": true, "erase": false, "all": false} {
		_, _, err := s.app.APIKeys.Create(t.Context(), keeper, scope, []string{scope})
		expect.Equal(t, "it gives "+scope, err == nil, may)
	}
	for name, may := range map[string]bool{"read": true, "eraser": false} {
		_, err := s.app.APIKeys.Revoke(t.Context(), keeper, name)
		expect.Equal(t, "it revokes "+name, err == nil, may)
	}
}
