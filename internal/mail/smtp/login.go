package smtp

import (
	netsmtp "net/smtp"
	"slices"
)

// login is AUTH PLAIN (RFC 4616), or LOGIN where that is all there is. Package
// net/smtp lacks LOGIN, and its PLAIN would overrule the operator's ?tls=none.
type login struct {
	username, password string
	// answers are for the server's prompts, whose wording varies.
	answers []string
}

func (l *login) Start(server *netsmtp.ServerInfo) (mechanism string, first []byte, err error) {
	switch {
	case slices.Contains(server.Auth, "PLAIN"):
		return "PLAIN", []byte(plainCredentials(l.username, l.password)), nil
	case slices.Contains(server.Auth, "LOGIN"):
		l.answers = []string{l.username, l.password}
		return "LOGIN", nil, nil
	}
	return "", nil, errNoLogin
}

func (l *login) Next(_ []byte, prompted bool) ([]byte, error) {
	if !prompted {
		return nil, nil
	}
	if len(l.answers) == 0 {
		return nil, errLoginPrompt
	}
	answer := l.answers[0]
	l.answers = l.answers[1:]
	return []byte(answer), nil
}

func plainCredentials(username, password string) string {
	return "\x00" + username + "\x00" + password
}
