package address

import (
	"errors"
	"strings"
	"testing"
)

func mustParse(t *testing.T, typed string) Address {
	t.Helper()
	a, err := Parse(typed)
	if err != nil {
		t.Fatalf("%q: %v", typed, err)
	}
	return a
}

func TestSpellingsOfOneAddress(t *testing.T) {
	for _, c := range []struct{ typed, key, wire, mailbox string }{
		{" Ana.Lee@Example.ORG\n", "ana.lee@example.org", "Ana.Lee@Example.ORG", "ana.lee@example.org"},
		{"ana+News@example.org", "ana+news@example.org", "ana+News@example.org", "ana@example.org"},
		{"A.n.a+1@GoogleMail.com", "a.n.a+1@googlemail.com", "A.n.a+1@GoogleMail.com", "ana@gmail.com"},
		{"Ana@Bücher.example", "ana@xn--bcher-kva.example", "Ana@xn--bcher-kva.example", "ana@xn--bcher-kva.example"},
		{"ana@xn--bcher-kva.example", "ana@xn--bcher-kva.example", "ana@xn--bcher-kva.example", "ana@xn--bcher-kva.example"},
		{"ana@straße.example", "ana@xn--strae-oqa.example", "ana@xn--strae-oqa.example", "ana@xn--strae-oqa.example"},
		{"Zoe\u0308@example.org", "zoë@example.org", "Zoe\u0308@example.org", "zoë@example.org"},
		{"ZOË@example.org", "zoË@example.org", "ZOË@example.org", "zoË@example.org"},
		{"J\u030ca@example.org", "\u01f0a@example.org", "J\u030ca@example.org", "\u01f0a@example.org"},
		{"a=?b?=@example.org", "a=?b?=@example.org", "a=?b?=@example.org", "a=?b?=@example.org"},
		{"o'neil@example.org", "o'neil@example.org", "o'neil@example.org", "o'neil@example.org"},
	} {
		a := mustParse(t, c.typed)
		if a.Typed != strings.TrimSpace(c.typed) || a.Key != c.key || a.Wire() != c.wire || a.Mailbox() != c.mailbox {
			t.Errorf("%q: got %+v, wire %q, mailbox %q", c.typed, a, a.Wire(), a.Mailbox())
		}
	}
}

func TestInvisibleCharactersAroundAnAddressAreTrimmed(t *testing.T) {
	for _, invisible := range "\u200b\u200c\u200d\u200e\u202a\u202c\u2060\u2069\ufeff\u00ad\u00a0\u3000\u3164\ufe0f" {
		around := string(invisible) + " " + string(invisible)
		if a := mustParse(t, around+"Ana@example.org"+around); a != (Address{"Ana@example.org", "ana@example.org"}) {
			t.Errorf("%U: got %+q", invisible, a)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for typed, want := range map[string]error{
		"  ":                                     ErrEmpty,
		"ana":                                    ErrShape,
		"ana@":                                   ErrShape,
		"ana@example.org, ben@example.org":       ErrShape,
		"ana lee@example.org":                    ErrLocalPart,
		"ana..lee@example.org":                   ErrLocalPart,
		`"ana"@example.org`:                      ErrLocalPart,
		"ana\r\nBcc:x@example.org":               ErrLocalPart,
		"ana\u202e@example.org":                  ErrLocalPart,
		"ana\xff@example.org":                    ErrLocalPart,
		"\u212aate@example.org":                  ErrLocalPart,
		"=?utf-8?Q?eve=40a.test?=@example.org":   ErrLocalPart,
		"ana@exa\u00admple.org":                  ErrDomain,
		"ana@example":                            ErrDomain,
		"ana@example.org.":                       ErrDomain,
		"ana@example,org":                        ErrDomain,
		"ana@example.org\r\nx":                   ErrDomain,
		"ana@ex\xffample.org":                    ErrDomain,
		"ana@192.0.2.1":                          ErrDomain,
		strings.Repeat("a", 65) + "@example.org": ErrTooLong,
		"a@" + strings.Repeat("b.", 9000) + "c":  ErrTooLong,
	} {
		if _, err := Parse(typed); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", typed, err, want)
		}
	}
}
