package secret

import (
	"strings"
	"testing"
)

func TestADataKeyWrappedByTheBytesOfAUTF16FileOpensAndIsWrappedAnew(t *testing.T) {
	const key = "0123456789abcdef0123456789abcdef"
	asPowerShellSavesIt := "\xff\xfe" + strings.Join(strings.Split(key+"\r\n", ""), "\x00") + "\x00"
	_, rewrapped, err := OpenDataKey(NewDataKey(asPowerShellSavesIt), []string{key})
	if err != nil {
		t.Fatal(err)
	}
	if _, again, err := OpenDataKey(rewrapped, []string{key}); err != nil || again != nil {
		t.Errorf("the key itself does not open the new wrapping: %v", err)
	}
}
