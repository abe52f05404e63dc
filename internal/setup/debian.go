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

// PackageHint says how to get past a command's failure that comes from how the Debian package runs it. It may be empty.
func PackageHint(environ map[string]string, failure error) string {
	if binary, _ := os.Executable(); binary != packageBinary { // If it is unknown, it is not the package's.
		return ""
	}
	return packageHint(environ, failure.Error())
}

// packageHint goes by the words, because the problems of the settings arrive as text.
func packageHint(environ map[string]string, failure string) string {
	switch dataDir := environ["ASSENT_DATA_DIR"]; {
	case dataDir == "" && strings.Contains(failure, "there is no database"):
		return "To use the service's settings and data, write sudo assentctl in place of assent."
	case dataDir == packageData && strings.Contains(failure, "permission denied"):
		return "assentctl runs as the user " + packageUser + ", who can write only in " + packageData + " and " + packageBackups +
			", and cannot read your private files. If you have put files into those folders, hand them over first:\n\n" +
			"  sudo chown -R " + packageUser + ": " + packageData + " " + packageBackups
	}
	return ""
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
