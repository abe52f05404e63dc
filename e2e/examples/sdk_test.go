package examples

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var update = flag.Bool("update", false, "write the SDK's types")

const sdkSettings = `
allowed_origins = ["https://app.example.org"]

[verification]
cooldown = "1m"

[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email."
form_version = "1"
policy_version = "1"
`

func TestTheSDK(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite,
		harness.Options{Config: sdkSettings, Env: map[string]string{"ASSENT_MAIL": "capture"}})
	environ := append(os.Environ(), "ASSENT_URL="+r.URL, "ASSENT_API_KEY="+harness.APIKey)

	t.Run("its types are those of the OpenAPI file", func(t *testing.T) {
		checkTypes(&app{t: t, environ: environ}, r.Read(t, "/openapi.json").Body)
	})
	t.Run("its tarball works in an empty project", func(t *testing.T) {
		a, folder := &app{t: t, environ: environ}, t.TempDir()
		expect.NoError(t, os.CopyFS(folder, os.DirFS("testdata/sdk")))
		a.installSDK(folder)
		a.run(folder, "node", "sdk.test.js")
	})
}

// installSDK does what the docs say to.
func (a *app) installSDK(folder string) {
	a.t.Helper()
	pack, problems := exec.Command("../../scripts/pack-sdk", folder), &harness.Logs{}
	pack.Stderr = problems
	tarball, err := pack.Output()
	if err != nil {
		a.t.Fatalf("scripts/pack-sdk: %v\n%s", err, problems)
	}
	a.run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", strings.TrimSpace(string(tarball)))
}

// checkTypes compares a checksum of the OpenAPI file and the types with the one in the types' first line,
// so that only an update needs the generator and its dozens of packages.
func checkTypes(a *app, openAPI string) {
	const path = "../../sdk/typescript/src/openapi.ts"
	t := a.t
	var file map[string]any
	expect.NoError(t, json.Unmarshal([]byte(openAPI), &file))
	// These differ from server to server, and are not in the types.
	delete(file, "servers")
	file["info"] = harness.Object{"title": "Assent", "version": "1"}
	description, err := json.Marshal(file)
	expect.NoError(t, err)
	firstLine := func(types string) string {
		return fmt.Sprintf("// Checksum: %x", sha256.Sum256([]byte(string(description)+types)))
	}

	if *update {
		folder := t.TempDir()
		expect.NoError(t, os.WriteFile(filepath.Join(folder, "openapi.json"), description, 0o600))
		a.run(folder, "npm", "exec", "--yes", "--package=openapi-typescript@7.13.0", "--package=typescript@5.9.3", "--",
			"openapi-typescript", "openapi.json", "--default-non-nullable=false", "--output", "types.ts")
		types, err := os.ReadFile(filepath.Join(folder, "types.ts"))
		expect.NoError(t, err)
		expect.NoError(t, os.WriteFile(path, []byte(firstLine(string(types))+"\n"+string(types)), 0o600))
	}
	stored, err := os.ReadFile(path)
	expect.NoError(t, err)
	if line, types, _ := strings.Cut(string(stored), "\n"); line != firstLine(types) {
		t.Fatal("the SDK's types are stale or were edited: run go test ./e2e/examples -run TestTheSDK -update")
	}
}
