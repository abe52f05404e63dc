package config

import (
	"fmt"
	"strings"
)

// Load reads the settings from environ and from the config file. It never
// looks at the process's own environment. The error lists every problem found,
// each with its fix, and quotes no secret.
//
// Keys that were not supplied are read from the data folder, or generated
// there. If it refuses a setting, it writes nothing.
func Load(environ map[string]string) (*Config, error) { return load(environ, generating) }

// LoadExisting is Load for a command that works on what a server has stored. It creates no files.
func LoadExisting(environ map[string]string) (*Config, error) { return load(environ, existing) }

// Peek is Load for inspecting the settings, even before the first start. It creates no files, so keys may be missing.
func Peek(environ map[string]string) (*Config, error) { return load(environ, peeking) }

// SuppliedAPIKey reads that one variable, for a command that calls a deployment elsewhere. It is empty if none is set.
func SuppliedAPIKey(environ map[string]string) (string, error) {
	l := &loader{config: defaults()}
	if err := l.readEnvironment(environ); err != nil {
		return "", err
	}
	if key := l.readSecret(varAPIKey); len(l.problems) == 0 {
		return key, nil
	}
	return "", l.problems
}

type purpose int

const (
	generating purpose = iota
	existing
	peeking
)

func load(environ map[string]string, purpose purpose) (*Config, error) {
	environ, err := withEnvFile(environ)
	if err != nil {
		return nil, err
	}
	l := &loader{config: defaults()}
	if err := l.readEnvironment(environ); err != nil {
		return nil, err
	}
	l.readFile()
	originKnown := l.readListenAndOrigin()
	l.readTLS()
	l.readSender(originKnown)
	l.readDatabase()
	l.readKeys()
	if purpose == existing {
		l.requireDatabase()
	}
	if len(l.problems) > 0 {
		return nil, l.problems
	}
	if purpose != generating {
		return l.config, nil
	}
	if err := l.generateMissingKeys(); err != nil {
		return nil, err
	}
	return l.config, nil
}

// loader carries on past a bad setting, so that one start reports them all.
type loader struct {
	config   *Config
	env      environment
	problems Problems
}

func (l *loader) refuse(setting, format string, args ...any) {
	l.problems = append(l.problems, setting+": "+fmt.Sprintf(format, args...))
}

func (l *loader) warn(setting, format string, args ...any) {
	l.config.Warnings = append(l.config.Warnings, setting+": "+fmt.Sprintf(format, args...))
}

// Problems is the error of settings that do not load. Each reads "setting: what is wrong; the fix".
type Problems []string

func (p Problems) Error() string {
	if len(p) == 1 {
		return p[0]
	}
	return fmt.Sprintf("%d problems in the settings:\n  %s", len(p), strings.Join(p, "\n  "))
}
