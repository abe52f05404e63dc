package mail

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestScrubRemovesWhatIdentifiesOrConfirms(t *testing.T) {
	token := strings.Repeat("aB3_-", 8) + "xyz"
	for text, want := range map[string]string{
		"550 5.1.1 <ana@example.org>: User unknown":     "550 5.1.1 [address]: User unknown",
		"no ana.o'lee+x@example.org, no b@example.org":  "no [address], no [address]",
		"no zoë@bücher.example here":                    "no [address] here",
		`no <"ana lee"@example.org> here`:               "no [address] here",
		`{"to":"ana@example.org","status":422}`:         `{"to":"[address]","status":422}`,
		"GET /contacts/ana%40example.org failed":        "GET [address] failed",
		"no ana%2540example.org here":                   "no [address] here",
		`no ana\u0040example.org here`:                  "no [address] here",
		"spam: https://example.org/c?token=" + token:    "spam: [url]",
		"spam: https%3A%2F%2Fexample.org%2Fc listed":    "spam: [url] listed",
		"bad token=" + token + ".":                      "bad token=[token].",
		"body has 042917.":                              "body has [code].",
		"two\r\nlines\x1b\xff":                          "two lines ?",
		"451 4.7.1 try in 300 s, queue 1234567":         "451 4.7.1 try in 300 s, queue 1234567",
		"id 0199c3f2-7b1e-7c55-8a10-3e5d9b6f2a41 taken": "id 0199c3f2-7b1e-7c55-8a10-3e5d9b6f2a41 taken",
	} {
		if got := Scrub(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestScrubCutsLongTextWithoutLeavingHalfAnAddress(t *testing.T) {
	for padding := maxScrubbed - 20; padding < maxScrubbed; padding++ {
		got := Scrub(strings.Repeat(".", padding) + " zoe.lee@example.org " + strings.Repeat("é", 500))
		if len(got) > maxScrubbed+len("…") || !utf8.ValidString(got) || strings.Contains(got, "zo") {
			t.Fatalf("got %q", got)
		}
	}
}
