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
	if first, second := takeAll("first"), takeAll("second"); first != mostLongPolls/2 || second != mostLongPolls/4 {
		t.Errorf("the keys got %d and %d places", first, second)
	}
	for range mostLongPolls / 2 {
		polls.Leave("first")
	}
	if again := takeAll("first"); again != mostLongPolls*3/8 {
		t.Errorf("after leaving, the key got %d places", again)
	}
}
