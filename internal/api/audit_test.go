package api

import (
	"net/http"
	"slices"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
)

// Every route is audited unless it says otherwise, so this checks that none says so without a reason.
func TestOnlyLookupsAndRecordsThatNameTheirKeyAreLeftOutOfTheAudit(t *testing.T) {
	reasons := map[string][]string{
		"its own record has key_name":    {"subscribe", "create-verification"},
		"the user's answer, passed on":   {"consume-token", "consume-code"},
		"it reads one person, by a POST": {"lookup-subscriber", "lookup-verifications"},
		"it reaches only captured mail":  {"wait-for-mail"},
	}
	var excused []string
	for _, ids := range reasons {
		excused = append(excused, ids...)
	}
	for _, path := range newAPI(http.NewServeMux(), Options{Capturing: true}).huma.OpenAPI().Paths {
		for _, o := range []*huma.Operation{path.Post, path.Put, path.Patch, path.Delete} {
			if o == nil || o.Metadata[auditOfRoute] != never || o.Security[0][securityScheme][0] == string(access.Test) {
				continue
			}
			if !slices.Contains(excused, o.OperationID) {
				t.Errorf("%s may change something, and is notAudited: remove that option, or give the reason in this test", o.OperationID)
			}
		}
	}
}
