package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/assent-mail/assent/internal/config"
)

func TestSimultaneousFirstStartsAgreeOnPrivateKeys(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "data")
	environ := vars{"ASSENT_DATA_DIR": folder}

	configs := make([]*config.Config, 8)
	var starts sync.WaitGroup
	for i := range configs {
		starts.Go(func() {
			c, err := config.Load(environ)
			if err == nil {
				err = os.WriteFile(c.SQLitePath(), nil, 0o600)
			}
			if err != nil {
				t.Error(err)
			}
			configs[i] = c
		})
	}
	starts.Wait()

	restarted := mustLoad(t, environ)
	for _, c := range configs {
		wantEqual(t, "config", c, restarted)
	}
	if restarted.APIKey == restarted.SecretKeys[0] {
		t.Error("the API key is the secret key")
	}
	entries, _ := os.ReadDir(folder)
	wantEqual(t, "files", len(entries), 3)
	if runtime.GOOS == "windows" {
		return
	}
	for name, mode := range map[string]os.FileMode{".": 0o700, "secret.key": 0o600, "api.key": 0o600} {
		info, err := os.Stat(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, name, info.Mode().Perm(), mode)
	}
}

func TestALostSecretKeyIsNotReplaced(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "assent.db"), "")
	wantRefusal(t, vars{"ASSENT_DATA_DIR": folder}, "secret key is missing", "ASSENT_SECRET_KEY_FILE")
	entries, _ := os.ReadDir(folder)
	wantEqual(t, "files", len(entries), 1)

	mustLoad(t, vars{"ASSENT_DATA_DIR": folder, "ASSENT_SECRET_KEY": secretKey})
}

func TestADamagedSecretKeyIsNotReplaced(t *testing.T) {
	t.Parallel()
	for content, want := range (vars{"": "empty", hush: "32 characters"}) {
		folder := t.TempDir()
		writeFile(t, filepath.Join(folder, "secret.key"), content)
		wantRefusal(t, vars{"ASSENT_DATA_DIR": folder}, "secret.key", want)
	}
}

func TestPostgreSQLNeedsASuppliedSecretKey(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "data")
	environ := vars{"ASSENT_DATA_DIR": folder, "ASSENT_DATABASE_URL": "postgresql://ada:" + hush + "@db/assent"}
	wantRefusal(t, environ, "ASSENT_SECRET_KEY: required with PostgreSQL")

	// With both keys supplied, a read-only container is enough.
	mustLoad(t, withKeys(t, environ))
	if _, err := os.Stat(folder); err == nil {
		t.Error("the data folder was made for nothing")
	}
}

func TestAKeyFileInUTF16IsReadOrRefusedByName(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef0123456789abcdef"
	saved := asPowerShellSaves(key + "\r\n")
	path := tempFile(t, saved)
	c := mustLoad(t, vars{"ASSENT_DATA_DIR": t.TempDir(), "ASSENT_SECRET_KEY_FILE": path, "ASSENT_API_KEY_FILE": path})
	wantEqual(t, "the secret key", c.SecretKeys[0], key)
	wantEqual(t, "the API key", c.APIKey, key)

	unmarked := tempFile(t, saved[2:])
	wantRefusal(t, vars{"ASSENT_DATA_DIR": t.TempDir(), "ASSENT_SECRET_KEY_FILE": unmarked}, unmarked, "UTF-16")
}

func TestAByteOrderMarkDoesNotHideAnEnvFilesFirstVariable(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, vars{"ASSENT_DATA_DIR": t.TempDir(), "\uFEFFASSENT_LISTEN": "127.0.0.1:9000\r"})
	wantEqual(t, "where it listens", c.Listen, "127.0.0.1:9000")
}
