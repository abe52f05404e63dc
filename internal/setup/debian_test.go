package setup

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/config"
)

func TestAFailureUnderThePackageSaysHowToGoOn(t *testing.T) {
	t.Chdir(t.TempDir())
	_, noDatabase := config.LoadExisting(map[string]string{})
	if noDatabase == nil {
		t.Fatal("the settings of a command load without a database")
	}
	asService := map[string]string{"ASSENT_DATA_DIR": packageData}
	if hint := packageHint(nil, noDatabase.Error()); !strings.Contains(hint, "sudo assentctl") {
		t.Errorf("without assentctl, %q gets the hint %q", noDatabase, hint)
	}
	if hint := packageHint(asService, noDatabase.Error()); hint != "" {
		t.Errorf("assentctl is told %q", hint)
	}
	if hint := packageHint(asService, "open backup.db: permission denied"); !strings.Contains(hint, "chown -R assent:") {
		t.Errorf("a file out of reach gets the hint %q", hint)
	}
}
