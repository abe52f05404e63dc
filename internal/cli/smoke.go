package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/smoke"
)

type smokeCommand struct {
	URL     string        `required:"" placeholder:"URL" help:"The deployment. No request goes anywhere else."`
	Receipt string        `placeholder:"FILE" help:"Write the receipt here as JSON, also after a failure. It holds no token or address."`
	List    string        `placeholder:"KEY" help:"Sign up for this list, and do not read the hosted form."`
	Timeout time.Duration `default:"2m" help:"Give up after this long. The run is still deleted."`
}

// Help is what kong prints below the summary.
func (smokeCommand) Help() string {
	return "It needs a key with the scope test, in ASSENT_API_KEY or ASSENT_API_KEY_FILE, and no other settings."
}

func (c *smokeCommand) Validate() error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	return nil
}

func (c *smokeCommand) Run(ctx context.Context, root *commands, process *Process) error {
	key, err := smokeKey(process.Environ)
	if err != nil {
		return err
	}
	test, err := smoke.New(smoke.Options{URL: c.URL, Key: key, List: c.List, Done: func(step smoke.Step) {
		if !root.JSON {
			fmt.Fprintln(process.Stdout, strings.TrimSpace(fmt.Sprintf("%-8s %-29s %s", step.Outcome, step.Name, step.Note)))
		}
	}})
	if err != nil {
		return fmt.Errorf("--url: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	receipt, failure := test.Run(ctx)
	return errors.Join(failure, c.write(receipt), root.print(process, receipt, ""))
}

func (c *smokeCommand) write(receipt *smoke.Receipt) error {
	if c.Receipt == "" {
		return nil
	}
	text, err := json.MarshalIndent(receipt, "", "  ")
	if err == nil {
		err = os.WriteFile(c.Receipt, append(text, '\n'), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--receipt: %w", err)
	}
	return nil
}

// smokeKey loads only the API key, because the deployment under test and its settings are elsewhere.
func smokeKey(environ map[string]string) (string, error) {
	key, err := config.SuppliedAPIKey(environ)
	if err == nil && key == "" {
		err = errors.New("set ASSENT_API_KEY or ASSENT_API_KEY_FILE to a key with the scope test. On the server, make one with: assent keys create smoke --scope test")
	}
	return key, err
}
