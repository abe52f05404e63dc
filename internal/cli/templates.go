package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/templates"
)

type templatesCommand struct {
	Folder string `arg:"" help:"The templates folder. It is made if it is missing."`
}

func (c templatesCommand) Run(root *commands, process *Process) error {
	if c.Folder == "" {
		return errors.New("name the folder to write to")
	}
	copied, err := templates.Copy(c.Folder, locale.Files(), mail.Files(), view.Files())
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, path := range copied.Kept {
		fmt.Fprintf(&text, "kept %s\n", path)
	}
	fmt.Fprintf(&text, "Files written: %d. Kept as they were: %d.\n", len(copied.Written), len(copied.Kept))
	text.WriteString("Name the folder as templates in assent.toml. Delete the files that you do not change, so that they follow upgrades.\n")
	return root.print(process, copied, text.String())
}
