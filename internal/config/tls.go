package config

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/assent-mail/assent/internal/input"
)

// readTLS runs after the origin has been read.
func (l *loader) readTLS() {
	if l.env.TLS == "" {
		return
	}
	if l.env.TLS != "auto" {
		l.refuse("ASSENT_TLS", "its only value is auto; unset it if a proxy has the certificate")
		return
	}
	directory, err := input.ParseHTTPURL(l.env.ACMEURL)
	if err != nil || directory.Scheme != "https" {
		l.refuse("ASSENT_ACME_URL", "must be the https URL of an ACME directory; unset it to use Let's Encrypt")
		return
	}
	origin := l.config.Origin
	switch {
	case origin == nil && l.env.Origin != "": // It has been refused already.
	case origin == nil || origin.Scheme != "https" || !isDomainName(origin.Hostname()):
		l.refuse("ASSENT_TLS", "needs an https origin with a domain name; set ASSENT_ORIGIN, as in https://news.example.org")
	default:
		l.config.ACMEURL = directory
		l.config.Listen = cmp.Or(l.env.values["ASSENT_LISTEN"], ":"+cmp.Or(origin.Port(), "443"))
	}
}

func isDomainName(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && strings.Contains(strings.Trim(host, "."), ".")
}
