package operations_test

import (
	"slices"
	"strings"
	"sync"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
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

func containsAll(text string, phrases ...string) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
}
