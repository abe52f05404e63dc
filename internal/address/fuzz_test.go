package address

import (
	netmail "net/mail"
	"regexp"
	"strings"
	"testing"
)

var seeds = []string{
	" Ana.Lee+x@Example.ORG", "A.n.a@GoogleMail.com", "Zoe\u0308@Bücher.example", "ana@xn--bcher-kva.example", "o'neil@straße。example",
	"=?x?=@example.org", "*@example.org", ".example.org", `"a b"@[192.0.2.1]`, "שלום@דוגמה.example",
}

var wireDomain = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// An accepted address is one person however Assent spells it again, and is that one mailbox to another parser.
func FuzzAddress(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		a, err := Parse(typed)
		if err != nil {
			return
		}
		if !wireDomain.MatchString(a.Domain()) || len(a.Wire()) > maxAddress {
			t.Fatalf("%q goes on the wire as %q", typed, a.Wire())
		}
		for _, spelling := range []string{a.Typed, a.Wire(), a.Key} {
			again, err := Parse(spelling)
			grew := len(spelling) > len(a.Wire()) && spelling == a.Key // NFC lengthens a few letters
			if again.Key != a.Key && (err == nil || !grew) {
				t.Fatalf("%+q has the key %+q, but %+q has %+q (%v)", typed, a.Key, spelling, again.Key, err)
			}
		}
		_, domain, _ := strings.Cut(a.Typed, "@")
		if isPlain := !strings.ContainsFunc(domain, func(r rune) bool { return r > '~' }); isPlain && a.Wire() != a.Typed {
			t.Fatalf("mail for %q goes to %q", typed, a.Wire())
		}
		if read, err := netmail.ParseAddressList(a.Wire()); err != nil || len(read) != 1 || *read[0] != (netmail.Address{Address: a.Wire()}) {
			t.Fatalf("net/mail reads %q as %v (%v)", a.Wire(), read, err)
		}
	})
}

// An entry blocks its own address or domain, and nobody elsewhere.
func FuzzBlocklist(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed, seed)
		f.Add(seed, "ana@news.example.org")
	}
	f.Fuzz(func(t *testing.T, entry, typed string) {
		var list Blocklist
		err := list.Add(entry)
		if own, notAnAddress := Parse(entry); notAnAddress == nil && !list.Blocks(own) {
			t.Fatalf("%q does not block itself (%v)", entry, err)
		}
		a, malformed := Parse(typed)
		if malformed != nil {
			return
		}
		want := false
		if name := strings.TrimLeft(Trim(entry), "*@."); strings.Contains(name, "@") {
			listed, _ := Parse(entry)
			want = err == nil && listed.Mailbox() == a.Mailbox()
		} else if listed, _ := Parse("x@" + name); err == nil {
			want = strings.HasSuffix("."+a.Domain(), "."+listed.Domain())
		}
		if list.Blocks(a) != want {
			t.Fatalf("%q blocks %q: %v", entry, typed, !want)
		}
	})
}
