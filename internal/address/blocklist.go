package address

import (
	"errors"
	"strings"
)

// ErrNotADomain is for an entry that has no name before an @.
var ErrNotADomain = errors.New("a domain looks like example.org")

// Blocklist is the addresses and domains that get no mail. The zero value blocks nothing.
type Blocklist struct {
	// entries are mailboxes, and domains in ASCII.
	entries map[string]bool
}

// ErrWildcard refuses an entry that would be taken to the letter, and so block nothing.
var ErrWildcard = errors.New("a * stands only for the start of a domain, as in *.example.org")

// Add takes an address, which covers its whole mailbox, or a domain, which covers
// those under it. A top-level domain needs a dot before it, to tell it from a stray word.
func (b *Blocklist) Add(entry string) error {
	entry = Trim(entry)
	domain := strings.TrimLeft(entry, "*@.")
	isDomain, under := !strings.Contains(domain, "@"), ""
	if isDomain {
		if strings.HasSuffix(entry, "."+domain) {
			under = "any."
		}
		entry = "anyone@" + under + domain
	}
	if strings.Contains(entry, "*") {
		return ErrWildcard
	}
	a, err := Parse(entry)
	if err != nil && isDomain {
		return ErrNotADomain
	} else if err != nil {
		return err
	}
	if b.entries == nil {
		b.entries = map[string]bool{}
	}
	if isDomain {
		b.entries[strings.TrimPrefix(a.Domain(), under)] = true
	} else {
		b.entries[a.Mailbox()] = true
	}
	return nil
}

// Blocks reports whether the address is on the list.
func (b *Blocklist) Blocks(a Address) bool {
	for domain := a.Domain(); domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if b.entries[domain] {
			return true
		}
	}
	return b.entries[a.Mailbox()]
}
