package envfile

import (
	"strings"
	"testing"
)

func TestWhatIsSetIsReadBackAndTheRestIsKept(t *testing.T) {
	const before = "# mine\nA=1\n#B=\n  A = '2'\nC=$HOME & `pwd`"
	for _, value := range []string{"", "plain", "Ana's <a@example.org>", `"Doe, J." <j@example.org>`, "$1 # \\ é"} {
		for _, name := range []string{"A", "B", "D"} {
			text, err := Set(before, name, value)
			if err != nil {
				t.Fatal(err)
			}
			got, err := Parse(text)
			if err != nil || got[name] != value || got["C"] != "$HOME & `pwd`" || !strings.HasPrefix(text, "# mine\nA=1\n") {
				t.Errorf("%s=%s gave %q, %v from:\n%s", name, value, got, err, text)
			}
		}
	}
}

func TestWhatSystemdWouldReadDifferentlyIsRefused(t *testing.T) {
	for _, value := range []string{"a\nB=b", `"Ana's"`} {
		if text, err := Set("", "A", value); err == nil {
			t.Errorf("%q was written as %q", value, text)
		}
	}
	for _, line := range []string{"A='hunter2", `A=hunter2\`, "export A=hunter2"} {
		if _, err := Parse("\n" + line); err == nil || !strings.HasPrefix(err.Error(), "line 2") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", line, err)
		}
	}
}
