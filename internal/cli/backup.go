package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
)

// pgDumpCommands are those of the manual. pg_dump refuses a URL with parameters that only Assent's driver knows.
const pgDumpCommands = `url=$(printf %s "$ASSENT_DATABASE_URL" | sed -E 's/(pool_[a-z_]+|search_path|[a-z_]+_(mode|capacity|timeout))=[^&]*&?//g')
(umask 077; pg_dump --format=custom --schema="${ASSENT_DATABASE_SCHEMA:-assent}" --file=assent.dump "$url")`

type backupCommand struct {
	File    string `arg:"" help:"The file to make. It must not exist."`
	KeyCopy string `placeholder:"FILE" help:"Check your own copy of the secret key, once, so that none is written beside the backups. Until then a generated key goes to <file>.key. With -, paste it."`
}

type backupResult struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
	// KeyCopyChecked says that the operator has shown a copy of the key that opens this backup.
	KeyCopyChecked bool `json:"key_copy_checked"`
	// KeyFile names the generated key's file until a copy has been checked.
	KeyFile string `json:"key_file,omitempty"`
}

func (c backupCommand) Run(ctx context.Context, root *commands, process *Process) error {
	cfg, err := config.LoadExisting(process.Environ)
	if err != nil {
		return err
	}
	if cfg.DatabaseURL != "" {
		return errors.New("this is for SQLite. Back PostgreSQL up with its own tool, and keep ASSENT_SECRET_KEY in another place:\n" +
			pgDumpCommands)
	}
	auditRescue(ctx, process, cfg)
	key, err := backup.Take(ctx, cfg, c.File)
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	made, err := os.Stat(c.File)
	if err != nil {
		return err
	}
	// A problem with the key is reported last, so that it never prevents a backup.
	var problem error
	if c.KeyCopy != "" {
		if err := checkKeyCopy(process, key, c.KeyCopy, filepath.Dir(c.File)); err != nil {
			problem = fmt.Errorf("the backup was made, but --key-copy: %w", err)
		}
	}
	result := backupResult{File: c.File, Bytes: made.Size(), KeyCopyChecked: key.HasCopy()}
	switch {
	case result.KeyCopyChecked:
	case !key.IsOnlyHere():
		fmt.Fprintln(process.Stderr, "The backup is useless without ASSENT_SECRET_KEY. "+keyAdvice+".")
	default:
		result.KeyFile = c.File + backup.KeySuffix
		if err := key.CopyTo(result.KeyFile); err != nil {
			return fmt.Errorf("the backup was made, but is useless without %s, which could not be copied beside it: %w",
				key.Path(), err)
		}
		fmt.Fprintf(process.Stderr,
			"The backup is useless without the secret key, so that is in %s. %s: from then on it is left out.\n", result.KeyFile, keyAdvice)
	}
	if isSameFile(filepath.Dir(c.File), cfg.DataDir) {
		fmt.Fprintln(process.Stderr, "The backup is in the data folder. Move it to another machine.")
	}
	return errors.Join(root.print(process, result,
		fmt.Sprintf("Wrote and checked %s (%.1f MB).\n", c.File, float64(result.Bytes)/1e6)), problem)
}
