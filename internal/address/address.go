// Package address parses email addresses and says which of them are one person.
//
// It accepts what a person can really receive mail at: a dot-atom local part,
// UTF-8 allowed, and a dotted domain name. Quoted local parts, comments,
// encoded words and address literals are refused.
package address

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// Limits in bytes, from RFC 5321 section 4.5.3.1.
const (
	maxLocalPart = 64
	maxAddress   = 254
	// A domain can be longer as typed than on the wire, but not by more than this.
	maxTyped = 4 * maxAddress
)

// The reasons for refusing an address. None quotes it, so all may be logged.
var (
	ErrEmpty     = errors.New("it is empty")
	ErrShape     = errors.New("it needs a name, one @ and a domain, as in name@example.org")
	ErrLocalPart = errors.New("the part before the @ has a space, a misplaced dot or a character that mail cannot carry")
	ErrDomain    = errors.New("the part after the @ is not a domain name like example.org")
	ErrTooLong   = errors.New("it is too long")
)

var domains = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// Address is a well-formed address.
type Address struct {
	// Typed is the spelling that was given, without the spaces and invisible characters around it.
	Typed string
	// Key is equal for spellings of one address. Dots and plus tags count.
	Key string
}

// Parse checks an address as a person typed it.
func Parse(typed string) (Address, error) {
	return parseTrimmed(Trim(typed))
}

// Trim removes spaces and invisible characters from both ends of an address. Copying one from a web page, a chat
// or a phone's contacts often brings along a zero-width space or a direction mark, which nobody can see to delete.
func Trim(typed string) string { return strings.TrimFunc(typed, isInvisible) }

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsSpace(r)
	}
	return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

func parseTrimmed(typed string) (Address, error) {
	if typed == "" {
		return Address{}, ErrEmpty
	}
	if len(typed) > maxTyped {
		return Address{}, ErrTooLong
	}
	local, domain, _ := strings.Cut(typed, "@")
	if local == "" || domain == "" || strings.Contains(domain, "@") {
		return Address{}, ErrShape
	}
	if !isDotAtom(local) || encodedWord.MatchString(local) {
		return Address{}, ErrLocalPart
	}
	ascii, err := domains.ToASCII(domain)
	// IDNA drops characters that cannot be seen, but other tools are given the address as typed.
	if err != nil || strings.ContainsFunc(domain, isUnseen) || !isPublicName(ascii) {
		return Address{}, ErrDomain
	}
	if len(local) > maxLocalPart || len(local)+1+len(ascii) > maxAddress {
		return Address{}, ErrTooLong
	}
	// Some letters compose with a mark only in lower case.
	key := norm.NFC.String(strings.Map(lowerASCII, norm.NFC.String(local)))
	return Address{Typed: typed, Key: key + "@" + ascii}, nil
}

// Wire is what mail is sent to: the spelling as typed, with the domain in ASCII.
func (a Address) Wire() string {
	local, typedDomain, _ := strings.Cut(a.Typed, "@")
	_, domain, _ := strings.Cut(a.Key, "@")
	if strings.Map(lowerASCII, typedDomain) == domain {
		return a.Typed
	}
	return local + "@" + domain
}

// Domain is in ASCII and lower case.
func (a Address) Domain() string { return a.Key[strings.IndexByte(a.Key, '@')+1:] }

// Mailbox is equal for addresses that very likely reach one inbox: the plus
// tag is dropped, and so are Gmail's dots. It is for limits, never for identity.
func (a Address) Mailbox() string {
	local, domain, _ := strings.Cut(a.Key, "@")
	local, _, tagged := strings.Cut(local, "+")
	if domain == "gmail.com" || domain == "googlemail.com" {
		return strings.ReplaceAll(local, ".", "") + "@gmail.com"
	}
	if tagged {
		return local + "@" + domain
	}
	return a.Key
}

func isDotAtom(local string) bool {
	for atom := range strings.SplitSeq(local, ".") {
		if atom == "" || strings.ContainsFunc(atom, isOutsideAtom) {
			return false
		}
	}
	return true
}

// isOutsideAtom follows RFC 5322 section 3.2.3 as RFC 6532 widens it.
func isOutsideAtom(r rune) bool {
	return isUnseen(r) || strings.ContainsRune(` ()<>[]:;@\,"`+asciiTwins, r)
}

// An address must hold no encoded word (RFC 2047, section 5). Some mail software decodes
// one anyway, and would send the link to another mailbox than the one that it proves.
var encodedWord = regexp.MustCompile(`=\?[^?]*\?[BbQq]\?`)

// NFC turns these three into K, ; and `. An address with one would share the key of somebody else's.
const asciiTwins = "\u212a\u037e\u1fef"

// isUnseen also finds bytes that are not UTF-8.
func isUnseen(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

// isPublicName wants two labels or more, the last of them not a number.
func isPublicName(ascii string) bool {
	dot := strings.LastIndexByte(ascii, '.')
	return dot > 0 && strings.Trim(ascii[dot+1:], "0123456789") != ""
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// FromKey returns an address of which only the key has been kept.
func FromKey(key string) Address { return Address{Typed: key, Key: key} }
