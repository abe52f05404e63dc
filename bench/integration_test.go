package main

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/cli"
)

func TestIntegrationRoutesAreTimedWithAScopedKey(t *testing.T) {
	for policy, timed := range map[string]string{"auto": "challenge_not_due", "always": "challenge"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			server := harness.Start(t, harness.SQLite, harness.Options{Config: "[limits]\nchallenge = '" + policy + "'"})
			timeWith := func(scopes string) *stopwatch {
				var key, problem strings.Builder
				args := []string{"keys", "create", strings.ReplaceAll(scopes, ",", "-"), "--scope", scopes}
				if cli.Run(t.Context(), cli.Process{Args: args, Environ: server.Env, Stdout: &key, Stderr: &problem}) != 0 {
					t.Fatal(problem.String())
				}
				opts, err := parseOptions([]string{"-url", server.URL, "-mode", modeRoutes, "-key", strings.TrimSpace(key.String())})
				if err != nil {
					t.Fatal(err)
				}
				watch := newStopwatch(newAPI(opts))
				newRun(opts, target{}).timeIntegration(watch, 2)
				return watch
			}

			watch := timeWith("events,metrics,verify,test")
			if watch.err != nil {
				t.Fatal(watch.err)
			}
			for _, name := range []string{timed, "feed", "metrics", "cancel", "test_run_delete"} {
				if calls := watch.latencies()[name].Calls; calls != 2 {
					t.Errorf("%s was timed %d times, want 2", name, calls)
				}
			}
			if err := timeWith("verify").err; err == nil || !strings.Contains(err.Error(), "status 403") {
				t.Errorf("a refusal was timed as an answer: error %v", err)
			}
		})
	}
}
