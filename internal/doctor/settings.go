package doctor

import (
	"context"
	"errors"
	"strings"

	"github.com/assent-mail/assent/internal/config"
)

// Settings loads the settings as a start would, but generates no key. If they
// do not load, there is no Config, and each problem is a failure.
func Settings(environ map[string]string) (*config.Config, Report) {
	cfg, err := config.Peek(environ)
	if err == nil {
		return cfg, nil
	}
	problems, listed := errors.AsType[config.Problems](err)
	if !listed {
		problems = config.Problems{err.Error()}
	}
	var report Report
	for _, problem := range problems {
		report = append(report, aboutSetting(Failed, problem))
	}
	return nil, append(report, CheckSettings.Skip("The other checks need settings that load."))
}

func (d Doctor) settingWarnings(context.Context) (report Report) {
	for _, warning := range d.Config.WarningsWith(d.snapshot) {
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
		setting, problem, _ := strings.Cut(text, ": ")
		fix = "Change " + setting + "."
		if strings.HasPrefix(problem, "not set") {
			fix = "Set " + setting + "."
		}
	}
	return CheckSettings.finding(status, "%s", []any{message}).WithFix("%s", fix)
}
