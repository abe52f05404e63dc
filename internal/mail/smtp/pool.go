package smtp

import (
	"sync"
	"time"
)

// maxIdle is below the few minutes after which firewalls forget a connection
// without telling either end, which only a time-out would reveal.
const maxIdle = time.Minute

// pool holds the idle connections. The last one in is the first out, so that
// light traffic keeps one connection warm.
type pool struct {
	mu          sync.Mutex
	connections []*connection
	closed      bool
}

// take returns nil if no connection is worth trying.
func (p *pool) take() *connection {
	p.mu.Lock()
	var newest *connection
	if last := len(p.connections) - 1; last >= 0 {
		newest, p.connections = p.connections[last], p.connections[:last]
	}
	p.mu.Unlock()

	if newest != nil && time.Since(newest.idleSince) > maxIdle {
		newest.quit()
		p.flush()
		return nil
	}
	return newest
}

func (p *pool) put(c *connection) {
	c.idleSince = time.Now()
	p.mu.Lock()
	closed := p.closed
	if !closed {
		p.connections = append(p.connections, c)
	}
	p.mu.Unlock()

	if closed {
		c.quit()
	}
}

func (p *pool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.connections)
}

func (p *pool) flush() { p.trim(0) }

// trim ends all but the newest connections.
func (p *pool) trim(keep int) {
	p.mu.Lock()
	spare := max(len(p.connections)-keep, 0)
	oldest := p.connections[:spare]
	p.connections = p.connections[spare:]
	p.mu.Unlock()

	for _, c := range oldest {
		c.quit()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.flush()
}
