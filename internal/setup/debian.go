package setup

import (
	"cmp"
	"os"
	"strings"

	"github.com/assent-mail/assent/internal/envfile"
)

// These are the Debian package's, as in deploy/debian.
const (
	packageBinary  = "/usr/bin/assent"
	packageConfig  = "/etc/assent/assent.toml"
	packageEnv     = "/etc/assent/assent.env"
	packageSamples = "/usr/share/assent/"
	packageData    = "/var/lib/assent"
	packageBackups = "/var/backups/assent"
	packageUser    = "assent"
)

// isForService reports whether root runs the package's binary, and has named no other settings.
func isForService(environ map[string]string) bool {
	binary, _ := os.Executable() // If it is unknown, it is not the package's.
	_, err := os.Stat(packageSamples)
	return os.Geteuid() == 0 && binary == packageBinary && err == nil &&
		cmp.Or(environ["ASSENT_CONFIG"], packageConfig) == packageConfig
}

// readServiceSettings takes the variables that the unit has. The service will not see this process's own, so those
// that its file lacks are added to it.
func readServiceSettings(environ map[string]string) (*settings, error) {
	s, err := readSettings(map[string]string{"ASSENT_CONFIG": packageConfig}, packageEnv)
	if err != nil {
		return nil, err
	}
	sample, _ := os.ReadFile(packageSamples + "assent.env") // Without it, no value counts as a placeholder.
	placeholders, _ := envfile.Parse(string(sample))
	if s.own["ASSENT_ORIGIN"] == placeholders["ASSENT_ORIGIN"] {
		delete(s.own, "ASSENT_ORIGIN")
		if s.own["ASSENT_FROM"] == placeholders["ASSENT_FROM"] {
			delete(s.own, "ASSENT_FROM")
		}
	}
	for name, value := range environ {
		if strings.HasPrefix(name, "ASSENT_") && !strings.HasPrefix(name, "ASSENT_TEST_") && s.get(name) == "" {
			if err := s.set(name, value); err != nil {
				return nil, err
			}
		}
	}
	if s.get("ASSENT_DATA_DIR") == "" {
		s.inherited["ASSENT_DATA_DIR"] = packageData
	}
	return s, nil
}

// isSample reports whether assent.toml is still as the package installed it.
func (s *settings) isSample() bool {
	sample, err := os.ReadFile(packageSamples + "assent.toml")
	return err == nil && s.toml.text == string(sample)
}
