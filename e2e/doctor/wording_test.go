package doctor_test

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestATextThatChangedUnderTheSameFormVersionIsFoundAndNothingIsWritten(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const original = list + "[lists.translations.de]\nname = \"Notizen\"\nconsent_text = \"Ja, bitte.\"\n"
		d := harness.DeployEmpty(t, db, captured)
		d.Configure(t, original)
		d.Start(t).Stop()
		expectTrouble(t, command(t, d.Env))
		before := d.Dump(t)

		d.Configure(t, strings.Replace(original, "Ja, bitte.", "Ja, auch Werbung.", 1))
		expectTrouble(t, command(t, d.Env), "warning wording: list notes (de) has changed")
		changed := strings.Replace(original, "Send me Notes.", "Send me Notes and offers.", 1)
		d.Configure(t, changed)
		expectTrouble(t, command(t, d.Env), "warning wording: list notes (en) has changed")
		d.ExpectUnchanged(t, before)

		// A start stores the new text beside the old, which does not end the problem.
		running := d.Start(t)
		expectTrouble(t, command(t, d.Env), "warning wording: list notes (en) has changed")
		inConsole := inProcess(t, d.Env)
		inConsole.Entries = running.Store
		expectTrouble(t, inConsole.Run(t.Context()), "warning wording: list notes (en) has changed")

		d.Configure(t, strings.Replace(changed, `form_version = "1"`, `form_version = "2"`, 1))
		expectTrouble(t, command(t, d.Env))
	})
}
