package harness

import (
	"flag"
	"log"
	"strconv"
	"sync"
	"testing"
)

// RunWaiting runs tests that mostly wait, so more at once than there may be cores. -parallel overrides the number.
func RunWaiting(m *testing.M, atOnce int) {
	if err := flag.Set("test.parallel", strconv.Itoa(atOnce)); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// AtOnce makes n requests at the same moment.
func AtOnce(n int, request func(i int) Reply) []Reply {
	replies, gun := make([]Reply, n), make(chan struct{})
	var requests sync.WaitGroup
	for i := range replies {
		requests.Go(func() {
			<-gun
			replies[i] = request(i)
		})
	}
	close(gun)
	requests.Wait()
	return replies
}

// Statuses counts answers by their status.
func Statuses(replies []Reply) map[int]int {
	counts := map[int]int{}
	for _, reply := range replies {
		counts[reply.Status]++
	}
	return counts
}
