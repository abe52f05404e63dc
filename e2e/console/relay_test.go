package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheLinkOfAnSNSSubscriptionIsShownAndNeverFetched(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the link was fetched") }))
		defer other.Close()
		post := func(kind, topic, more string) {
			body := fmt.Sprintf(`{"Type": %q, "TopicArn": "arn:aws:sns:eu-west-1:123456789012:%s", %s}`, kind, topic, more)
			s.PostAsRelay(t, "ses", harness.APIKey, body).Expect(t, http.StatusOK)
		}
		o := newOperator(t, s)

		post("SubscriptionConfirmation", "other", `"SubscribeURL": "`+other.URL+`"`)
		expect.NoText(t, o.open("/console").shows("does not lead to Amazon", other.URL).Body, `href="`+other.URL)

		const link = "https://sns.eu-west-1.amazonaws.com/?Action=ConfirmSubscription"
		post("SubscriptionConfirmation", "bounces", `"SubscribeURL": "`+link+`"`)
		expect.Text(t, o.open("/console").shows("Confirm at Amazon", "123456789012:bounces").Body, `href="`+link)
		post("Notification", "bounces", fmt.Sprintf(`"Message": %q`,
			`{"notificationType": "Bounce", "bounce": {"bounceType": "Permanent", "bouncedRecipients": [{"emailAddress": "`+ana+`"}]}}`))
		o.open("/console").lacks("Confirm at Amazon").shows("does not lead to Amazon")
		o.find(ana).shows("Only a fingerprint of this address is kept").lacks("was erased")
	})
}
