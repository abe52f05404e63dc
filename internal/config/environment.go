package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"github.com/assent-mail/assent/internal/spelling"
	"github.com/assent-mail/assent/internal/textfile"
)

const variablePrefix = "ASSENT_"

// environment is the variables as they were given. An empty one counts as unset.
type environment struct {
	ConfigFile     string `env:"ASSENT_CONFIG"`
	Listen         string `env:"ASSENT_LISTEN" envDefault:"127.0.0.1:8080"`
	Origin         string `env:"ASSENT_ORIGIN"`
	TLS            string `env:"ASSENT_TLS"`
	ACMEURL        string `env:"ASSENT_ACME_URL" envDefault:"https://acme-v02.api.letsencrypt.org/directory"`
	DataDir        string `env:"ASSENT_DATA_DIR" envDefault:"./assent-data"`
	DatabaseSchema string `env:"ASSENT_DATABASE_SCHEMA"`
	Mail           string `env:"ASSENT_MAIL"`
	From           string `env:"ASSENT_FROM"`
	ResendBaseURL  string `env:"ASSENT_RESEND_BASE_URL" envDefault:"https://api.resend.com"`
	ListmonkURL    string `env:"ASSENT_LISTMONK_URL"`

	// values holds every variable by name, and names lists the known ones.
	values map[string]string
	names  []string
}

// The secrets. Each also has a _FILE form, so they are read with readSecret.
const (
	varDatabaseURL         = "ASSENT_DATABASE_URL"
	varSecretKey           = "ASSENT_SECRET_KEY"
	varAPIKey              = "ASSENT_API_KEY"
	varSMTPURL             = "ASSENT_SMTP_URL"
	varResendAPIKey        = "ASSENT_RESEND_API_KEY"
	varResendWebhookSecret = "ASSENT_RESEND_WEBHOOK_SECRET"
)

// hasSecret reports whether either form is set, even to something unusable.
func (e *environment) hasSecret(name string) bool {
	return e.values[name] != "" || e.values[name+"_FILE"] != ""
}

func (l *loader) readEnvironment(environ map[string]string) error {
	// Never nil: given a nil map, the library reads the process's environment.
	ours := map[string]string{}
	for name, value := range environ {
		name = strings.TrimPrefix(name, "\uFEFF") // Some tools pass an env file's byte order mark on with its first name.
		if strings.HasPrefix(name, variablePrefix) && !strings.HasPrefix(name, "ASSENT_TEST_") {
			ours[name] = strings.TrimSpace(value)
		}
	}
	if err := env.ParseWithOptions(&l.env, env.Options{Environment: ours}); err != nil {
		return fmt.Errorf("reading the environment: %w", err)
	}
	fields, err := env.GetFieldParams(&l.env)
	if err != nil {
		return fmt.Errorf("reading the environment: %w", err)
	}
	l.env.values = ours
	for _, field := range fields {
		l.env.names = append(l.env.names, field.Key)
	}
	for _, name := range []string{varDatabaseURL, varSecretKey, varAPIKey, varSMTPURL,
		varResendAPIKey, varResendWebhookSecret, varListmonkAPIKey} {
		l.env.names = append(l.env.names, name, name+"_FILE")
	}

	// Only a warning: Kubernetes, for one, injects ASSENT_PORT for a service named assent.
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if slices.Contains(l.env.names, name) {
			continue
		}
		if meant := spelling.Nearest(name, l.env.names); meant != "" {
			l.warn(name, "unknown variable, ignored; did you mean %s?", meant)
		} else {
			l.warn(name, "unknown variable, ignored")
		}
	}
	return nil
}

// readSecret returns the secret from whichever form holds it. It returns ""
// if neither does, or after it has reported a problem.
func (l *loader) readSecret(name string) string {
	value, path := l.env.values[name], l.env.values[name+"_FILE"]
	if path == "" {
		return value
	}
	if value != "" {
		l.refuse(name, "set together with %s_FILE; unset one of them", name)
		return ""
	}
	value, err := readSecretFile(path)
	if errors.Is(err, textfile.ErrEncoding) {
		l.refuse(name+"_FILE", "cannot use %s: %v", path, err)
	} else if err != nil {
		// The path is left out: the usual slip is to put the secret itself there.
		l.refuse(name+"_FILE", "cannot use the file (%v); give the path of a file that holds the value, or set %s", err, name)
	}
	return value
}

// readSecretFile drops what editors add around a value. Its errors hold no path.
func readSecretFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", withoutPath(err)
	}
	text, err := textfile.DecodeValue(content)
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(text)
	if value == "" {
		return "", errors.New("it is empty")
	}
	return value, nil
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
