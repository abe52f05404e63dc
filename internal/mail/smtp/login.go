package smtp

import (
	"encoding/base64"
	"slices"
)

const (
	// maxCommand includes the line's end (RFC 5321, 4.5.3.1.4).
	maxCommand = 512

	codeLoggedIn = 235
	codePrompt   = 334
)

// login is AUTH PLAIN (RFC 4616), or LOGIN where that is all there is.
func (c *connection) login(username, password string) error {
	// The answers are for the server's prompts, whose wording varies.
	var line string
	var answers []string
	switch mechanisms := c.extensions["AUTH"]; {
	case slices.Contains(mechanisms, "PLAIN"):
		credentials := encode(plainCredentials(username, password))
		// What does not fit in the command must wait for a prompt (RFC 4954, 4).
		line = "AUTH PLAIN " + credentials
		if len(line+"\r\n") > maxCommand {
			line, answers = "AUTH PLAIN", []string{credentials}
		}
	case slices.Contains(mechanisms, "LOGIN"):
		line, answers = "AUTH LOGIN", []string{encode(username), encode(password)}
	default:
		c.step = stepLogin
		return errNoLogin
	}
	for {
		err := c.exchange(command{stepLogin, line + "\r\n", codeLoggedIn})
		if err == nil || c.failed(err).replyCode() != codePrompt {
			return err
		}
		if len(answers) == 0 {
			return errLoginPrompt
		}
		line, answers = answers[0], answers[1:]
	}
}

func plainCredentials(username, password string) string {
	return "\x00" + username + "\x00" + password
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
