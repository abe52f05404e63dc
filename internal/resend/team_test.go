package resend_test

import (
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const ada = "ada@reader.test"

// team is a fake with one topic and one segment, and a turn at it.
type team struct {
	*resendtest.Fake
	turn           *resend.Turn
	topic, segment string
}

func newTeam(t *testing.T, client *resend.Client, fake *resendtest.Fake) team {
	t.Helper()
	t.Cleanup(fake.Close)
	return team{fake, turnAt(t, client, resend.ForOptIn), fake.CreateTopic(resendtest.Topic{}), fake.CreateSegment("")}
}

// withTeam runs a test on synctest's virtual clock.
func withTeam(t *testing.T, options resendtest.Options, test func(*testing.T, team)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		client, fake := startInProcess(options)
		test(t, newTeam(t, client, fake))
	})
}

// eachWay runs a test with no switch set, with each one alone, and with all.
func eachWay(t *testing.T, test func(*testing.T, team, resendtest.Unknowns)) {
	t.Helper()
	ways := map[string]resendtest.Unknowns{"none": {}}
	var all resendtest.Unknowns
	for field := range reflect.TypeFor[resendtest.Unknowns]().Fields() {
		var one resendtest.Unknowns
		reflect.ValueOf(&one).Elem().FieldByIndex(field.Index).SetBool(true)
		reflect.ValueOf(&all).Elem().FieldByIndex(field.Index).SetBool(true)
		ways[field.Name] = one
	}
	ways["all"] = all
	for name, unknowns := range ways {
		t.Run(name, func(t *testing.T) {
			withTeam(t, resendtest.Options{Unknowns: unknowns}, func(t *testing.T, team team) { test(t, team, unknowns) })
		})
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func succeeds(t *testing.T, failure *outbox.Failure) {
	t.Helper()
	if failure != nil {
		t.Fatalf("%s: %s", failure.Verdict, failure.Reason)
	}
}

// finds checks the results of a write.
func finds(t *testing.T, want bool) func(bool, *outbox.Failure) {
	return func(found bool, failure *outbox.Failure) {
		t.Helper()
		succeeds(t, failure)
		same(t, found, want)
	}
}

func failureOf[T any](_ T, failure *outbox.Failure) *outbox.Failure { return failure }

func readers(count int) []string {
	addresses := make([]string, count)
	for i := range addresses {
		addresses[i] = fmt.Sprintf("reader%d@reader.test", i)
	}
	return addresses
}
