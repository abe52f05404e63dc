package config

import (
	"strings"
	"testing"
)

func TestTheSchemaIsAPlainNameThatPostgreSQLAllows(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"": "assent", " second_2 ": "second_2", strings.Repeat("a", 63): strings.Repeat("a", 63),
		"Assent": "", "my-schema": "", `a"; DROP SCHEMA b`: "", "2nd": "", strings.Repeat("a", 64): "", "pg_temp": "", "information_schema": "",
	} {
		cfg, err := Peek(map[string]string{"ASSENT_DATA_DIR": t.TempDir(), "ASSENT_DATABASE_SCHEMA": given})
		switch {
		case want == "" && (err == nil || !strings.Contains(err.Error(), "ASSENT_DATABASE_SCHEMA")):
			t.Errorf("%q gave %v, want a refusal that names the variable", given, err)
		case want != "" && (err != nil || cfg.DatabaseSchema != want):
			t.Errorf("%q gave %v, want the schema %s", given, err, want)
		}
	}
}
