package doctor_test

import (
	"maps"
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestEachProblemInTheSettingsIsAFailureWithItsFix(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Options{Config: "nmae = 'Notes'"})
	expectTrouble(t, command(t, d.Env), "failed settings: did you mean name?")
	d.Env["ASSENT_FROM"], d.Env["ASSENT_RESEND_WEBHOOK_SECRET"] = "", password
	expectTrouble(t, command(t, d.Env), "failed settings: did you mean name?", "failed settings: ASSENT_FROM", "failed settings: must be whsec_")
}

func TestUnwiseSettings(t *testing.T) {
	t.Parallel()
	type env = map[string]string
	for name, c := range map[string]struct {
		config string
		env    env
		want   []string
	}{
		"none":                 {config: proxied + list},
		"verification only":    {config: proxied + "lists = []"},
		"private ranges":       {config: `trusted_proxies = ["10.0.0.0/8", "fc00::/7"]` + list},
		"the demo, locally":    {env: env{"ASSENT_ORIGIN": "http://app.localhost:3000", "ASSENT_MAIL": "capture"}},
		"a misspelt variable":  {proxied + list, env{"ASSENT_ORIGN": "x"}, []string{"warning settings: did you mean ASSENT_ORIGIN?"}},
		"plain http":           {proxied + list, env{"ASSENT_ORIGIN": "http://news.assent.test"}, []string{"warning origin: not https"}},
		"local links":          {list, env{"ASSENT_ORIGIN": "http://[::1]:3000"}, []string{"warning origin: only on this machine"}},
		"no proxy":             {list, nil, []string{"warning proxies: no proxy is trusted"}},
		"everyone a proxy":     {`trusted_proxies = ["127.0.0.1", "::/0"]` + list, nil, []string{"warning proxies: ::/0"}},
		"the demo, in public":  {proxied, nil, []string{"warning wording: consent_text, form_version, policy_version"}},
		"capturing, in public": {proxied + list, env{"ASSENT_MAIL": "capture"}, []string{"failed mail: get none"}},
	} {
		t.Run(name, func(t *testing.T) {
			variables := env{"ASSENT_ORIGIN": publicOrigin}
			maps.Copy(variables, c.env)
			d := harness.DeployEmpty(t, harness.SQLite, harness.Options{Config: c.config, Env: variables})
			expectTrouble(t, inProcess(t, d.Env).Run(t.Context()), c.want...)
		})
	}
}

func TestAnOriginThatIsNotAssentOnlyWarns(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Options{Config: proxied + list, Env: map[string]string{"ASSENT_ORIGIN": publicOrigin + "/assent"}})
	examiner := inProcess(t, d.Env)
	for words, transport := range map[string]http.RoundTripper{
		"HTTP 502":     answering(http.StatusBadGateway, ""),
		"HTTP 301":     answering(http.StatusMovedPermanently, ""),
		"another site": answering(http.StatusOK, "<!doctype html><title>Home</title>"),
	} {
		examiner.Transport = transport
		report := examiner.Run(t.Context())
		expectTrouble(t, report, "warning origin: "+words)
		expectFindings(t, report, "warning origin: "+publicOrigin+"/assent/healthz")
	}
}
