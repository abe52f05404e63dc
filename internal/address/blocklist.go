package address

import "strings"

// Blocklist is the addresses and domains that get no mail. The zero value blocks nothing.
type Blocklist struct {
	// entries are mailboxes, and domains in ASCII.
	entries map[string]bool
}

// Add takes an address, which covers its whole mailbox, or a domain, which covers those under it.
func (b *Blocklist) Add(entry string) error {
	entry = strings.TrimSpace(entry)
	domain := strings.TrimLeft(entry, "*@.")
	isDomain := !strings.Contains(domain, "@")
	if isDomain {
		entry = "anyone@" + domain
	}
	a, err := Parse(entry)
	if err != nil {
		return err
	}
	if b.entries == nil {
		b.entries = map[string]bool{}
	}
	if isDomain {
		b.entries[a.Domain()] = true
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
