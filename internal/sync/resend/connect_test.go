package resend_test

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

func TestConnectingAListCreatesNothingTwiceAndTakesNoUnsafeTopic(t *testing.T) {
	t.Parallel()
	fake := resendtest.New(resendtest.Options{})
	defer fake.Close()
	client := resend.New(resend.Options{
		APIKey: resendtest.APIKey, BaseURL: resendtest.BaseURL, Transport: resendtest.HandlerTransport(fake),
	})
	defer client.Close()
	name := strings.Repeat("é", 60)
	fake.CreateTopic(resendtest.Topic{Name: name[:100], OptInByDefault: true})
	fake.CreateTopic(resendtest.Topic{Name: name[:100], Public: true})
	connect := func(others ...*lists.List) lists.Settings {
		list, err := resendsync.Connect(t.Context(), client, lists.Settings{Name: name}, others)
		if err != nil {
			t.Fatal(err)
		}
		return list
	}

	first, again := connect(), connect()
	topics := fake.Topics()
	if len(topics) != 3 || topics[2].ID != first.ResendTopicID || topics[2].OptInByDefault || topics[2].Public {
		t.Fatalf("the list has the topic %s of %+v", first.ResendTopicID, topics)
	}
	if again.ResendTopicID != first.ResendTopicID || again.ResendSegmentID != first.ResendSegmentID {
		t.Errorf("a repeat gave %+v after %+v", again, first)
	}
	namesake := connect(&lists.List{Settings: first})
	if namesake.ResendTopicID == first.ResendTopicID || namesake.ResendSegmentID == first.ResendSegmentID {
		t.Errorf("another list of the same name shares with the first: %+v", namesake)
	}
}
