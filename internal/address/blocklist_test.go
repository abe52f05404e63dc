package address

import (
	"errors"
	"testing"
)

func TestAnEntryBlocksItsMailboxOrAllUnderItsDomain(t *testing.T) {
	for entry, c := range map[string]struct{ blocked, free []string }{
		"Ana+x@Example.org": {[]string{"ana@example.org", "ANA+y@example.org"}, []string{"a.na@example.org", "ben@example.org", "ana@a.example.org"}},
		"a.na@gmail.com":    {[]string{"an.a+1@googlemail.com"}, []string{"anna@gmail.com"}},
		"Example.org":       {[]string{"ana@example.org", "ana@a.b.example.org"}, []string{"ana@myexample.org", "ana@example.org.example"}},
		"*.example.org":     {[]string{"ana@example.org", "ana@a.example.org"}, []string{"ana@example.com"}},
		"*@example.org":     {[]string{"ana@example.org"}, []string{"example.org@example.com"}},
		"any.example":       {[]string{"ana@any.example"}, []string{"ana@other.example"}},
		" @bücher.example ": {[]string{"ana@xn--bcher-kva.example", "ana@BÜCHER.example"}, []string{"ana@bucher.example"}},
		".test":             {[]string{"ana@a.test"}, []string{"ana@test.example"}},
	} {
		var list Blocklist
		if err := list.Add(entry); err != nil {
			t.Fatalf("%q: %v", entry, err)
		}
		for want, addresses := range map[bool][]string{true: c.blocked, false: c.free} {
			for _, typed := range addresses {
				if list.Blocks(mustParse(t, typed)) != want {
					t.Errorf("%q blocks %s: want %v", entry, typed, want)
				}
			}
		}
	}
}

func TestAnEntryThatWouldBlockNothingIsRefused(t *testing.T) {
	for entry, want := range map[string]error{
		"": ErrNotADomain, "*": ErrNotADomain, "spam": ErrNotADomain, "https://example.org": ErrNotADomain, "ana@": ErrShape, "a.example, b.example": ErrNotADomain,
		"bot*@example.org": ErrWildcard, "*bot@example.org": ErrWildcard, "mail*.example": ErrWildcard, "ana@*.example": ErrWildcard,
	} {
		if err := new(Blocklist).Add(entry); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", entry, err, want)
		}
	}
}

func TestLargeProvidersAreSpelledAsAddressesCompare(t *testing.T) {
	for _, domain := range LargeProviders {
		if !mustParse(t, "ana@"+domain).IsAtLargeProvider() || mustParse(t, "ana@bot."+domain).IsAtLargeProvider() {
			t.Errorf("%s, and nothing under it, should be a large provider", domain)
		}
	}
}
