package doctor_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

func TestListmonksSettingsAreChecked(t *testing.T) {
	t.Parallel()
	d := harness.DeployEmpty(t, harness.SQLite, harness.Local(""))
	site := d.AddListmonk(t)
	private, public := site.CreateList("double"), site.CreatePublicList()
	moved := httptest.NewServer(http.RedirectHandler(site.Options.URL+"/api/profile", http.StatusMovedPermanently))
	defer moved.Close()
	const urlName, keyName = "ASSENT_LISTMONK_URL", "ASSENT_LISTMONK_API_KEY"
	for _, c := range []struct {
		list            listmonktest.List
		variable, value string
		want            string
	}{
		{private, "", "", "ok listmonk_list: goes to \"News of example.org\""},
		{public, "", "", "warning listmonk_list: Make the list private"},
		{listmonktest.List{ID: 77}, "", "", "failed listmonk_list: listmonk_list_id"},
		{private, keyName, "api:" + password, "failed listmonk: check " + keyName},
		{private, keyName, site.CreateAPIKey("lists:get_all", "subscribers:get_all"), "failed listmonk: lacks lists:manage_all, subscribers:manage"},
		{private, urlName, site.Options.URL + "/admin", "failed listmonk: check " + urlName},
		{private, urlName, moved.URL, "failed listmonk: it redirects"},
		{private, keyName, password, "failed settings: user:token"},
		{private, keyName, "", "failed settings: " + keyName},
		{private, urlName, "", "failed settings: " + urlName},
		{listmonktest.List{}, "", "", "warning settings: has no effect until a list has a listmonk_list_id"},
	} {
		d.Configure(t, harness.Weekly+harness.AtListmonk(c.list))
		env := maps.Clone(d.Env)
		env[c.variable] = c.value
		expectFindings(t, command(t, env), c.want)
	}
}
