package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/envfile"
	"github.com/assent-mail/assent/internal/textfile"
)

// file is a file of settings, as it was read and as it is to be.
type file struct {
	path         string
	stored, text string
	// mode is for a new file, and is also the most that a changed one keeps.
	mode fs.FileMode
}

func readFile(path string, mode fs.FileMode) (*file, error) {
	text, err := textfile.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &file{path: path, stored: text, text: text, mode: mode}, nil
}

// save replaces the file in one step, so that a crash or a full disk cannot cost it a key. It keeps the file's
// owner, and follows a symbolic link.
func (f *file) save() error {
	path, mode := f.path, f.mode
	old, err := os.Stat(path)
	if err == nil {
		mode = old.Mode() & (mode | 0o060)
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".assent-init-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(f.text)
	if old != nil {
		err = errors.Join(err, copyOwner(draft, old))
	}
	if err := errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	f.stored = f.text
	return os.Rename(draft.Name(), path)
}

// settings are assent.toml and assent.env, and the variables that a server would have with them.
type settings struct {
	toml, env *file
	// inherited are the process's variables, which win over the file's.
	inherited map[string]string
	// own are the file's variables.
	own map[string]string
}

func readSettings(environ map[string]string, envPath string) (*settings, error) {
	s := &settings{inherited: environ}
	var err error
	if s.toml, err = readFile(config.Path(environ), 0o644); err != nil {
		return nil, err
	}
	envPath = cmp.Or(envPath, config.EnvFileOf(s.toml.path), filepath.Join(filepath.Dir(s.toml.path), "assent.env"))
	if s.env, err = readFile(envPath, 0o600); err != nil {
		return nil, err
	}
	if s.own, err = envfile.Parse(s.env.text); err != nil {
		return nil, fmt.Errorf("%s: %w", envPath, err)
	}
	return s, nil
}

// environ leads to no config file if there is none yet, as naming a missing one is an error.
func (s *settings) environ() map[string]string {
	all := maps.Clone(s.own)
	maps.Copy(all, s.inherited)
	if s.toml.stored == "" {
		all["ASSENT_CONFIG"] = os.DevNull
	}
	return all
}

// get returns a variable, or for a secret that is kept in a file, that file's name.
func (s *settings) get(name string) string {
	all := s.environ()
	return strings.TrimSpace(cmp.Or(all[name], all[name+"_FILE"]))
}

// canSet is false for a variable whose value comes from elsewhere than the file.
func (s *settings) canSet(name string) bool {
	_, inherited := s.inherited[name]
	return !inherited && s.environ()[name+"_FILE"] == ""
}

func (s *settings) set(name, value string) error {
	switch {
	case value == s.get(name):
		return nil
	case !s.canSet(name):
		return fmt.Errorf("%s is set outside %s; change it there", name, s.env.path)
	}
	text, err := envfile.Set(s.env.text, name, value)
	if err == nil {
		s.env.text, s.own[name] = text, value
	}
	return err
}

// defines reports whether assent.toml has a top-level key or table.
func (s *settings) defines(key string) bool {
	var values map[string]any
	_, _ = toml.Decode(s.toml.text, &values) // Loading the settings reports a mistake.
	return values[key] != nil
}

// addKey puts a line first, where it belongs to no table.
func (s *settings) addKey(line string) { s.toml.text = line + "\n" + s.toml.text }

func (s *settings) addTable(lines string) {
	s.toml.text = strings.TrimLeft(strings.TrimRight(s.toml.text, "\n")+"\n\n"+lines, "\n")
}

// save returns the files that it changed.
func (s *settings) save() (changed []string, err error) {
	for _, f := range []*file{s.env, s.toml} {
		if f.text == f.stored {
			continue
		}
		if err := f.save(); err != nil {
			return changed, fmt.Errorf("writing %s: %w", f.path, err)
		}
		changed = append(changed, f.path)
	}
	return changed, nil
}
