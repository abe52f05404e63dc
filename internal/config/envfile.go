package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/assent-mail/assent/internal/envfile"
	"github.com/assent-mail/assent/internal/textfile"
)

const envFileKey = "env_file"

// Path is the config file that these variables lead to. It need not exist.
func Path(environ map[string]string) string {
	return cmp.Or(strings.TrimSpace(environ["ASSENT_CONFIG"]), defaultConfigFile)
}

// EnvFileOf returns the file of variables that a config file names, or "".
// A config file that cannot be read names none; Load says what is wrong with it.
func EnvFileOf(configFile string) string {
	content, _ := textfile.ReadFile(configFile)
	var values map[string]any
	_, _ = toml.Decode(content, &values)
	path, _ := values[envFileKey].(string)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(configFile), path)
}

// withEnvFile adds the variables of env_file to those of the environment, which win.
func withEnvFile(environ map[string]string) (map[string]string, error) {
	path := EnvFileOf(Path(environ))
	if path == "" {
		return environ, nil
	}
	content, err := textfile.ReadFile(path)
	if err != nil {
		return nil, Problems{path + ": cannot be read (" + withoutPath(err).Error() + "); check env_file in " + Path(environ)}
	}
	variables, err := envfile.Parse(content)
	if err != nil {
		return nil, Problems{path + ": " + err.Error()}
	}
	maps.Copy(variables, environ)
	return variables, nil
}
