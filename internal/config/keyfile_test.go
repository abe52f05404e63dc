package config

import (
	"path/filepath"
	"testing"
)

// Two starts can both find no key. This is the slower one's view.
func TestTheLoserOfARaceTakesTheWinnersKey(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "secret.key")
	winner, err := createKeyFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if loser, err := createKeyFile(path); err != nil || loser != winner {
		t.Errorf("got %q, %v; want %q", loser, err, winner)
	}
}
