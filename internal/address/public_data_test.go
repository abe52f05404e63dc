package address

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestPublicData checks the parser against two public suites, when
// ASSENT_TEST_ADDRESS_DATA names a folder that holds them: tests.xml of
// Dominic Sayers's isemail, and email.json and idn-email.json of the JSON
// Schema Test Suite. They are not ours to ship.
func TestPublicData(t *testing.T) {
	folder := os.Getenv("ASSENT_TEST_ADDRESS_DATA")
	if folder == "" {
		t.Skip("ASSENT_TEST_ADDRESS_DATA is not set")
	}
	read := func(name string, unmarshal func([]byte, any) error, into any) {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			err = unmarshal(data, into)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	accepted := 0
	check := func(typed string, want bool) {
		_, err := parseTrimmed(typed)
		if (err == nil) != want {
			t.Errorf("%q: got %v, want accepted = %v", typed, err, want)
		}
		if err == nil {
			accepted++
		}
	}

	var isemail struct {
		Tests []struct {
			Address  string `xml:"address"`
			Category string `xml:"category"`
		} `xml:"test"`
	}
	read("tests.xml", xml.Unmarshal, &isemail)
	for _, c := range isemail.Tests {
		typed := strings.Map(func(r rune) rune {
			if 0x2400 <= r && r <= 0x241f { // pictures of control characters
				return r - 0x2400
			}
			return r
		}, c.Address)
		valid := c.Category == "ISEMAIL_VALID_CATEGORY" || c.Category == "ISEMAIL_DNSWARN"
		check(typed, valid && typed != "test@io")
	}

	for _, name := range []string{"email.json", "idn-email.json"} {
		var groups []struct {
			Tests []struct {
				Data  any
				Valid bool
			}
		}
		read(name, json.Unmarshal, &groups)
		for _, group := range groups {
			for _, c := range group.Tests {
				if typed, ok := c.Data.(string); ok {
					check(typed, c.Valid && !strings.ContainsAny(typed, "\"[\u0085\uffff"))
				}
			}
		}
	}
	if accepted != 21+5+7 {
		t.Errorf("accepted %d addresses, want 33", accepted)
	}
}
