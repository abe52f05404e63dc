package console

import (
	"regexp"
	"strings"
)

// smtpReply finds a reply code, and the enhanced status code of RFC 3463 if one follows.
var smtpReply = regexp.MustCompile(`(?:^|: )([45]\d\d)\b(?:[ -]"?[45]\.(\d{1,3}\.\d{1,3})\b)?`)

const (
	noSuchMailbox = "The mailbox does not exist. Look for a typo in the address, and ask them to sign up again with the right one."
	noSuchDomain  = "The part of the address after the @ takes no mail. Look for a typo in it."
	badSender     = "Your mail service does not accept the sender’s address. Check that its domain is verified there."
	badLogin      = "Your mail service did not accept the user name or password. " + askServer
)

// adviceByCode has reply codes, and enhanced status codes without their class.
var adviceByCode = map[string]string{
	"1.1": noSuchMailbox, "1.3": noSuchMailbox, "1.6": noSuchMailbox, "551": noSuchMailbox,
	"1.2": noSuchDomain, "1.10": noSuchDomain, "4.4": noSuchDomain, "556": noSuchDomain,
	"2.1": "The mailbox is switched off. Ask them for another address.",
	"2.2": "The mailbox is full. Retry once they have made room.",
	"1.7": badSender, "1.8": badSender,
	"7.8": badLogin, "530": badLogin, "535": badLogin,
}

// explainProblem puts advice before a stored failure that quotes a mail server. It goes by the reply's codes, because
// each server words its text differently.
func explainProblem(problem string) string {
	reply := smtpReply.FindStringSubmatch(problem)
	if reply == nil {
		return sentence(problem)
	}
	var advice string
	switch code, status := reply[1], reply[2]; {
	case code[0] == '4' && status != "2.2":
		advice = "Your mail service could not take the mail just then. If this goes on, run a check-up."
	case adviceByCode[status] != "":
		advice = adviceByCode[status]
	case adviceByCode[code] != "":
		advice = adviceByCode[code]
	case strings.HasPrefix(status, "7."):
		advice = "A rule of your mail service or of theirs blocked the mail. Run a check-up, which looks at your sender and account."
	default:
		advice = "The mail was refused. Look for a typo in the address. If it is right, run a check-up."
	}
	return advice + " In detail: " + sentence(problem)
}
