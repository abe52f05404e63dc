package smtp

import (
	"context"
	"sync"
	"time"
)

// regrowAfter is how long a lowered limit lasts before one more connection is tried.
const regrowAfter = 5 * time.Minute

// slots bounds the sends under way, and so the connections, since a send opens one only if none is idle.
type slots struct {
	mu sync.Mutex
	// most is the setting, and limit what the server has been seen to allow of it.
	most, limit, busy int
	changedAt         time.Time
	freed             *sync.Cond
}

func newSlots(most int) *slots {
	s := &slots{most: most, limit: most}
	s.freed = sync.NewCond(&s.mu)
	return s
}

// acquire waits for a slot, which release or one of the shrinks gives back.
func (s *slots) acquire(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limit < s.most && time.Since(s.changedAt) > regrowAfter {
		s.limit, s.changedAt = s.limit+1, time.Now()
	}
	// The sends that hold the slots end with the same context, so no wait outlasts it.
	for s.busy >= s.limit && ctx.Err() == nil {
		s.freed.Wait()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.busy++
	return nil
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy--
	s.freed.Broadcast()
}

// shrink gives back the slot of a connection that the server said was one too many, and lowers the limit.
// It returns how many idle connections may stay open.
func (s *slots) shrink(idle int) (keep int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.giveUpSlot(idle)
	return max(s.limit-s.busy, 0)
}

// shrinkUnlessAlone is shrink for a connection that the server refused without naming a limit.
// If we have no other connection, the server is probably down, so the limit is reset.
func (s *slots) shrinkUnlessAlone(idle int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.giveUpSlot(idle)
	if s.busy+idle == 0 {
		s.limit = s.most
	}
}

// giveUpSlot lowers the limit to the connections that are left. It needs the lock.
func (s *slots) giveUpSlot(idle int) {
	s.busy--
	s.limit, s.changedAt = max(min(s.limit, s.busy+idle), 1), time.Now()
	s.freed.Broadcast()
}
