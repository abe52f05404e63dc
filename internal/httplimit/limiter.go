package httplimit

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// rememberedClients bounds the limiter at under 20 MB. Past it, the client that
// has been quiet for longest is forgotten.
const rememberedClients = 50_000

// Limiter allows each client so many requests a minute, on this replica.
type Limiter struct {
	perMinute int
	mu        sync.Mutex
	clients   *simplelru.LRU[netip.Addr, allowance]
}

type allowance struct{ requests, refunds *rate.Limiter }

// NewLimiter allows everything when perMinute is zero.
func NewLimiter(perMinute int) *Limiter {
	clients, _ := simplelru.NewLRU[netip.Addr, allowance](rememberedClients, nil) // the size is positive
	return &Limiter{perMinute: perMinute, clients: clients}
}

// Wait counts a request and returns zero, or says how long the client must wait.
func (l *Limiter) Wait(client netip.Addr, now time.Time) time.Duration {
	if l.perMinute == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.allowanceOf(client).requests
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(time.Duration((1-bucket.TokensAt(now))/float64(bucket.Limit())*float64(time.Second)), time.Second)
}

// Refund takes back a request that Wait counted but that only prepared another request. Refunds have the same limit
// as requests, so a client cannot make unlimited free ones.
func (l *Limiter) Refund(client netip.Addr, now time.Time) {
	if l.perMinute == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if allowed := l.allowanceOf(client); allowed.refunds.AllowN(now, 1) {
		allowed.requests.AllowN(now, -1)
	}
}

func (l *Limiter) allowanceOf(client netip.Addr) allowance {
	if client.Is6() { // one household has a whole /64
		client = netip.PrefixFrom(client, 64).Masked().Addr()
	}
	allowed, known := l.clients.Get(client)
	if !known {
		perSecond := rate.Limit(l.perMinute) / 60
		allowed = allowance{rate.NewLimiter(perSecond, l.perMinute), rate.NewLimiter(perSecond, l.perMinute)}
		l.clients.Add(client, allowed)
	}
	return allowed
}
