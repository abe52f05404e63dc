package input

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// The errors here never repeat the URL, which may hold a password.

// Underscores are not legal in DNS host names, but containers' names have them.
var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?$`)

// ParseHTTPURL reads a full URL of the web.
func ParseHTTPURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, errors.New("must be a full URL that starts with https:// or http://")
	}
	return u, nil
}

// ParseBaseURL reads a URL that paths are appended to. It spells the host as
// browsers do, and drops any trailing slash.
func ParseBaseURL(text string) (*url.URL, error) {
	u, err := ParseHTTPURL(text)
	if err != nil {
		return nil, err
	}
	if u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, errors.New("must have no user, query or fragment")
	}
	host, err := asciiHost(u.Hostname())
	if err != nil {
		return nil, err
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return nil, errors.New("must have a port from 1 to 65535")
		}
		if usual := map[string]uint64{"http": 80, "https": 443}; port != usual[u.Scheme] {
			host += ":" + strconv.FormatUint(port, 10)
		}
	}
	return &url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimRight(u.Path, "/")}, nil
}

// asciiHost gives a host name or IP address in its lower-case wire form.
func asciiHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.String(), nil
	}
	var err error
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		host, err = idna.Lookup.ToASCII(host)
	}
	host = strings.ToLower(host)
	if err != nil || !hostName.MatchString(host) {
		return "", errors.New("must name one valid host")
	}
	return host, nil
}
