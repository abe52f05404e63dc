package config

import (
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/input"
)

// OriginFor returns the base of every link: the configured origin, or else the
// listen host with the port that was really bound. The caller may change the result.
func (c *Config) OriginFor(listening net.Addr) *url.URL {
	if c.Origin != nil {
		return new(*c.Origin)
	}
	host, port, _ := net.SplitHostPort(c.Listen)
	if isWildcard(host) {
		host = "localhost"
	}
	if listening != nil {
		if _, bound, err := net.SplitHostPort(listening.String()); err == nil {
			port = bound
		}
	}
	// Browsers leave the default port out of their Origin header.
	return &url.URL{Scheme: "http", Host: strings.TrimSuffix(net.JoinHostPort(strings.ToLower(host), port), ":80")}
}

// The origin's path goes unescaped into routes and cookie paths.
var plainPath = regexp.MustCompile(`^(/[A-Za-z0-9._~-]+)+$`)

// readListenAndOrigin reports whether the two settings are good enough to determine the origin.
func (l *loader) readListenAndOrigin() bool {
	l.config.Listen = l.env.Listen
	host, port, err := net.SplitHostPort(l.env.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		l.refuse("ASSENT_LISTEN", "must be a host and a port, such as 127.0.0.1:8080, or :8080 for every interface")
	}

	switch {
	case l.env.Origin != "":
		return l.readOrigin()
	case err != nil:
		return false
	case isWildcard(host) && l.env.Mail != string(SenderCapture):
		l.refuse("ASSENT_ORIGIN", "required, because no link can point to ASSENT_LISTEN=%s; "+
			"set it to the URL that readers reach, such as https://assent.example.org", l.env.Listen)
		return false
	}
	return true
}

func (l *loader) readOrigin() bool {
	origin, err := input.ParseBaseURL(l.env.Origin)
	switch {
	case err != nil:
		l.refuse("ASSENT_ORIGIN", "%v, as in https://example.org or https://example.org/assent", err)
	case isWildcard(origin.Hostname()):
		l.refuse("ASSENT_ORIGIN", "no link can point to %s; use the host that readers reach, or localhost", origin.Hostname())
	case origin.Path != "" && (!plainPath.MatchString(origin.Path) || path.Clean(origin.Path) != origin.Path):
		l.refuse("ASSENT_ORIGIN", "must have a plain path of letters, digits and -._~, as in https://example.org/assent")
	case slices.Contains([]string{"/api", "/assets", "/console", "/inbox", "/u"}, origin.Path):
		l.refuse("ASSENT_ORIGIN", "the path %s is one of Assent's own; use another, such as %[1]s/assent", origin.Path)
	default:
		l.config.Origin = origin
	}
	return l.config.Origin != nil
}

func isWildcard(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "" || ip.IsUnspecified()
}

// WithScheme takes a bare host name for https, or for http if it is this machine's own.
func WithScheme(site string) string {
	if strings.Contains(site, "://") {
		return site
	}
	if parsed, err := input.ParseBaseURL("https://" + site); err == nil && IsLoopback(parsed.Hostname()) {
		return "http://" + site
	}
	return "https://" + site
}

// IsLoopback includes the names under localhost (RFC 6761, section 6.3).
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}
