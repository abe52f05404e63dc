package web

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// rememberedClients bounds the limiter at about 12 MB. Past it, the client that
// has been quiet for longest is forgotten.
const rememberedClients = 50_000

// Limiter allows each client so many requests a minute, on this replica.
type Limiter struct {
	perMinute int
	mu        sync.Mutex
	clients   *simplelru.LRU[netip.Addr, *rate.Limiter]
}

// NewLimiter allows everything when perMinute is zero.
func NewLimiter(perMinute int) *Limiter {
	clients, _ := simplelru.NewLRU[netip.Addr, *rate.Limiter](rememberedClients, nil) // the size is positive
	return &Limiter{perMinute: perMinute, clients: clients}
}

// Wait counts a request and returns zero, or says how long the client must wait.
func (l *Limiter) Wait(client netip.Addr, now time.Time) time.Duration {
	if l.perMinute == 0 {
		return 0
	}
	if client.Is6() { // one household has a whole /64
		client = netip.PrefixFrom(client, 64).Masked().Addr()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, known := l.clients.Get(client)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		l.clients.Add(client, bucket)
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(time.Duration((1-bucket.TokensAt(now))/float64(bucket.Limit())*float64(time.Second)), time.Second)
}
