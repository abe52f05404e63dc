package smtp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

const (
	defaultConnections = 8
	maxConnections     = 256
	// maxTimeout is the longest wait that RFC 5321, 4.5.3.2 names.
	maxTimeout = 10 * time.Minute
)

type tlsMode int

const (
	startTLS tlsMode = iota
	implicitTLS
	noTLS
)

var defaultPorts = map[tlsMode]string{startTLS: "587", implicitTLS: "465", noTLS: "25"}

// settings is what ASSENT_SMTP_URL says.
type settings struct {
	host, port         string
	mode               tlsMode
	username, password string
	// hello is the EHLO name. If it is empty, the From domain is used.
	hello       string
	connections int
	timeout     time.Duration
}

func (s *settings) address() string { return net.JoinHostPort(s.host, s.port) }

// parseURL quotes no value in its errors: a password with a stray character
// can end up in any part of the URL.
func parseURL(rawURL string) (settings, error) {
	parsed, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || strings.Trim(parsed.Path, "/") != "" || parsed.Fragment != "" ||
		strings.Contains(parsed.RawQuery, "@") {
		return settings{}, errors.New("it is not of the form smtp://user:password@host:587; " +
			"percent-encode characters such as / ? # % in the user name and password")
	}
	s := settings{host: parsed.Hostname(), username: parsed.User.Username(), connections: defaultConnections}
	s.password, _ = parsed.User.Password()

	switch {
	case parsed.Scheme != "smtp" && parsed.Scheme != "smtps":
		return settings{}, errors.New("it must start with smtp:// (STARTTLS) or smtps:// (TLS from the start)")
	case s.host == "":
		return settings{}, errors.New("it names no host, as in smtp://user:password@host:587")
	case (s.username == "") != (s.password == ""):
		return settings{}, errors.New("a login needs both a user name and a password, " +
			"as in smtp://user:password@host:587")
	case parsed.Scheme == "smtps":
		s.mode = implicitTLS
	}
	if err := s.applyQuery(parsed.RawQuery); err != nil {
		return settings{}, err
	}
	s.port = cmp.Or(parsed.Port(), defaultPorts[s.mode])
	if port, err := strconv.ParseUint(s.port, 10, 16); err != nil || port == 0 {
		return settings{}, errors.New("the port must be from 1 to 65535")
	}
	return s, nil
}

func (s *settings) applyQuery(rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return errors.New("its options are malformed; write them as in ?tls=none&connections=4")
	}
	for key, values := range query {
		if len(values) > 1 {
			return fmt.Errorf("the option %q is given twice", key)
		}
		if err := s.applyOption(key, values[0]); err != nil {
			return err
		}
	}
	return nil
}

// helloSyntax admits a host name or an address literal (RFC 5321, 4.1.1.1).
var helloSyntax = regexp.MustCompile(`^([\w.-]+|\[[\w.:]+\])$`)

func (s *settings) applyOption(key, value string) error {
	switch key {
	case "tls":
		if value != "none" || s.mode == implicitTLS {
			return errors.New("the option tls can only be none, and only with smtp://; leave it out to require TLS")
		}
		s.mode = noTLS
	case "connections":
		count, err := strconv.Atoi(value)
		if err != nil || count < 1 || count > maxConnections {
			return fmt.Errorf("the option connections must be a number from 1 to %d", maxConnections)
		}
		s.connections = count
	case "timeout":
		wait, err := time.ParseDuration(value)
		if err != nil || wait < time.Second || wait > maxTimeout {
			return errors.New("the option timeout must be from 1s to 10m, as in ?timeout=1m")
		}
		s.timeout = wait
	case "helo":
		if !helloSyntax.MatchString(value) {
			return errors.New("the option helo must be a host name, as in ?helo=mail.example.org")
		}
		s.hello = value
	default:
		return fmt.Errorf("the option %q is unknown; there are tls, connections, timeout and helo", key)
	}
	return nil
}

// publicName returns host as an EHLO name, or "" if it is one of the local
// names and bare addresses that relays hang up on.
func publicName(host string) string {
	if withoutPort, _, err := net.SplitHostPort(host); err == nil {
		host = withoutPort
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	name, err := idna.Lookup.ToASCII(host)
	if err != nil || !strings.Contains(name, ".") || strings.HasSuffix(name, ".localhost") {
		return ""
	}
	return name
}
