package operations_test

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// inParallel does n things, a few at a time. They must not call t.Fatal.
func inParallel(n int, do func(i int)) {
	const atOnce = 16
	var running sync.WaitGroup
	for first := range atOnce {
		running.Go(func() {
			for i := first; i < n; i += atOnce {
				do(i)
			}
		})
	}
	running.Wait()
}

func expectText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in %.2000s", phrase, text)
		}
	}
}

func expectNoText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in %.2000s", phrase, text)
		}
	}
}

func containsAll(text string, phrases ...string) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
}
