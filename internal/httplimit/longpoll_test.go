package httplimit

import (
	"testing"
)

func TestAKeyTakesAtMostHalfOfTheLongPollsThatAreFree(t *testing.T) {
	var polls LongPolls
	takeAll := func(key string) (taken int) {
		for polls.Enter(key) == nil {
			taken++
		}
		return taken
	}
	if first, second := takeAll("first"), takeAll("second"); first != maxLongPolls/2 || second != maxLongPolls/4 {
		t.Errorf("the keys got %d and %d places", first, second)
	}
	for range maxLongPolls / 2 {
		polls.Leave("first")
	}
	if again := takeAll("first"); again != maxLongPolls*3/8 {
		t.Errorf("after leaving, the key got %d places", again)
	}
}
