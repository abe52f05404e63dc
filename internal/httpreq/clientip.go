// Package httpreq identifies an HTTP request: its client's IP address, its request ID, and whether it is cross-site.
package httpreq

import (
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/realclientip/realclientip-go"
)

const forwardedFor = "X-Forwarded-For"

// Proxies finds the client's IP address. It believes a header only from a trusted peer.
type Proxies struct {
	trusted  []netip.Prefix
	strategy realclientip.Strategy
	log      *slog.Logger
	warned   sync.Once
}

// NewProxies reads the named header, or else the rightmost untrusted entry of X-Forwarded-For.
func NewProxies(trusted []netip.Prefix, header string, log *slog.Logger) (p *Proxies, err error) {
	p = &Proxies{trusted: trusted, log: log}
	if header != "" && http.CanonicalHeaderKey(header) != forwardedFor {
		p.strategy, err = realclientip.NewSingleIPHeaderStrategy(header)
		return p, err
	}
	ranges := make([]net.IPNet, len(trusted))
	for i, prefix := range trusted {
		ranges[i] = net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
	}
	p.strategy, err = realclientip.NewRightmostTrustedRangeStrategy(forwardedFor, ranges)
	return p, err
}

// ClientIP falls back to the peer when a trusted proxy names no client.
func (p *Proxies) ClientIP(r *http.Request) netip.Addr {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http wrote it
	peer := bare(remote.Addr())
	if slices.ContainsFunc(p.trusted, func(prefix netip.Prefix) bool { return prefix.Contains(peer) }) {
		if client, err := netip.ParseAddr(p.strategy.ClientIP(r.Header, r.RemoteAddr)); err == nil {
			return bare(client)
		}
	} else if r.Header.Get(forwardedFor) != "" {
		p.warned.Do(func() {
			p.log.Warn("X-Forwarded-For came from a peer that is not in trusted_proxies, and is ignored. "+
				"If that is your proxy, add it, or all visitors share one IP limit", "peer", peer.String())
		})
	}
	return peer
}

func bare(ip netip.Addr) netip.Addr { return ip.Unmap().WithZone("") }
