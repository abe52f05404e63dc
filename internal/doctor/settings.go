package doctor

import (
	"context"
	"maps"
	"os"
	"strings"

	"github.com/assent-mail/assent/internal/config"
)

// Settings loads the settings as a start would, but generates no key. If they
// do not load, there is no Config, and each problem is a failure.
func Settings(environ map[string]string) (*config.Config, Report) {
	cfg, err := load(environ)
	if err == nil {
		return cfg, nil
	}
	problems := strings.Split(err.Error(), "\n  ")
	if len(problems) > 1 {
		problems = problems[1:] // after their count
	}
	var report Report
	for _, problem := range problems {
		report = append(report, aboutSetting(Failed, problem))
	}
	return nil, append(report, CheckSettings.Skip("The other checks need settings that load."))
}

// load gets by without a database. Until there is one, stand-ins take the place
// of the keys that the first start will generate.
func load(environ map[string]string) (*config.Config, error) {
	existing, existingErr := config.LoadExisting(environ)
	if existingErr == nil {
		return existing, nil
	}
	withKeys := map[string]string{}
	maps.Copy(withKeys, environ)
	for _, name := range []string{"ASSENT_SECRET_KEY", "ASSENT_API_KEY"} {
		if strings.TrimSpace(environ[name]+environ[name+"_FILE"]) == "" {
			withKeys[name] = "a-stand-in-for-a-key-that-is-not-generated-yet"
		}
	}
	cfg, err := config.Load(withKeys)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(cfg.SQLitePath()); cfg.DatabaseURL != "" || !os.IsNotExist(err) {
		return nil, existingErr
	}
	return cfg, nil
}

func (d Doctor) settingWarnings(context.Context) (report Report) {
	for _, warning := range d.Config.Warnings {
		report = append(report, aboutSetting(Warning, warning))
	}
	if report == nil {
		return Report{CheckSettings.Pass("The settings load.")}
	}
	return report
}

// aboutSetting takes apart the "setting: what is wrong; the fix" of package config.
func aboutSetting(status Status, text string) Finding {
	message, fix, hasFix := strings.Cut(text, "; ")
	if !hasFix {
		setting, _, _ := strings.Cut(text, ": ")
		fix = "Change " + setting + "."
	}
	return CheckSettings.finding(status, "%s", []any{message}).WithFix("%s", fix)
}
