package client_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// A name that is misspelt in an answer's type would only leave its field empty.
func TestNamesAreThoseOfTheOpenAPIFile(t *testing.T) {
	t.Parallel()
	var file struct {
		Components struct {
			Schemas map[string]struct {
				Required   []string
				Properties map[string]struct{ Enum []any }
			}
		}
	}
	expect.NoError(t, json.Unmarshal([]byte(start(t, harness.SQLite, "").Read(t, "/openapi.json").Body), &file))
	schemas := file.Components.Schemas
	for name, value := range map[string]any{
		"Verification": client.Verification{}, "CreateVerificationRequest": client.VerificationRequest{}, "Checkbox": client.Checkbox{},
		"ConsumeTokenRequest": client.Answer{}, "Subscriber": client.Subscriber{}, "Subscription": client.Subscription{},
		"ConsentEvent": client.ConsentEvent{}, "SubscribeRequest": client.Signup{}, "UnsubscribeRequest": client.OptOut{},
		"Eligibility": client.Eligibility{}, "EraseRequest": client.Erasure{}, "ErasureReceipt": client.ErasureReceipt{},
		"SubscriberEvent": client.Event{}, "OpenTestRunRequest": client.TestRunRequest{}, "TestRun": client.TestRun{},
		"ReceiptLine": client.ReceiptLine{}, "CapturedMail": client.Mail{},
		"Newsletter": client.List{}, "ListField": client.ListField{}, "ListOffer": client.ListOffer{}, "ListTranslation": client.ListTranslation{},
		"Proof": client.Proof{}, "ProofEvent": client.ProofEvent{}, "ProofStanding": client.ProofSubscription{},
		"ProofSuppression": client.ProofSuppression{}, "AddressVerification": client.ProofVerification{},
		"Signup": client.SignupRecord{}, "SignupAttempt": client.SignupAttempt{}, "AuditLine": client.AuditLine{},
		"ImportReport": client.ImportReport{}, "BadRow": client.BadRow{}, "Question": client.Question{},
		"InvitationOverview": client.Invitations{}, "InvitationAnswers": client.InvitationAnswers{},
		"InvitationRun": client.InvitationRun{}, "VersionCount": client.VersionCount{}, "InviteRequest": client.InviteRequest{},
	} {
		var own []string
		for field := range reflect.TypeOf(value).Fields() {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "-" {
				own = append(own, tag)
			}
		}
		expectAllIn(t, "the file's "+name, own, slices.Collect(maps.Keys(schemas[name].Properties)))
		expectAllIn(t, "the client's "+name, schemas[name].Required, own)
	}

	expectAllIn(t, "the file's codes", constants(t, "errors.go", "Code"), schemas["Problem"].Properties["code"].Enum)
	types := slices.Concat(schemas["VerificationEvent"].Properties["type"].Enum, schemas["SubscriberEvent"].Properties["type"].Enum,
		schemas["RefusedRequestEvent"].Properties["type"].Enum)
	expectAllIn(t, "the client's types of event", types, constants(t, "events.go", "EventType"))
}

func constants(t *testing.T, file, ofType string) (values []any) {
	for _, match := range regexp.MustCompile(ofType+` = "(.*)"`).FindAllStringSubmatch(string(must(os.ReadFile(file))(t)), -1) {
		values = append(values, match[1])
	}
	expect.Equal(t, "constants were found", len(values) > 0, true)
	return values
}

func expectAllIn[T comparable](t *testing.T, what string, some, all []T) {
	t.Helper()
	for _, each := range some {
		if !slices.Contains(all, each) {
			t.Errorf("%v is not in %s", each, what)
		}
	}
}
