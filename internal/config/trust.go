package config

import (
	"net/netip"
	"strings"

	"golang.org/x/net/http/httpguts"
)

func readProxies(top *table, c *Config) {
	proxies := top.texts("trusted_proxies")
	for _, text := range proxies {
		prefix, err := parseNetwork(strings.TrimSpace(text))
		if err != nil {
			top.refuse("trusted_proxies", `%q must be an IP address or a CIDR range, such as "10.0.0.0/8"`, text)
			continue
		}
		c.TrustedProxies = append(c.TrustedProxies, prefix)
	}

	const key = "client_ip_header"
	if !top.text(key, &c.ClientIPHeader) {
		return
	}
	switch {
	case len(proxies) == 0:
		top.refuse(key, "would be ignored, as it is believed only from a trusted proxy; add the proxy's addresses to trusted_proxies")
	case !httpguts.ValidHeaderFieldName(c.ClientIPHeader), strings.EqualFold(c.ClientIPHeader, "Forwarded"):
		top.refuse(key, `must name a header that holds just the client's IP address, such as "Fly-Client-IP"`)
	case strings.EqualFold(c.ClientIPHeader, "X-Forwarded-For"):
		// That is the default, and must be read as a chain, not as one address.
		c.ClientIPHeader = ""
	}
}

// parseNetwork takes a single address as a range of one.
func parseNetwork(text string) (netip.Prefix, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		ip = ip.Unmap()
		return ip.Prefix(ip.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err
}
