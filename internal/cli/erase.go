package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/service"
)

type eraseCommand struct {
	Email   string `arg:"" optional:"" help:"The address, in any spelling."`
	UserID  string `name:"user-id" placeholder:"ID" help:"An application's user, with the addresses that they have verified."`
	Keep    string `placeholder:"fingerprint|proof|nothing" help:"What stays. The default is a keyed fingerprint, so that no import brings the person back."`
	Receipt string `placeholder:"FILE" help:"Erase again, after a restore, from a file of one or more receipts."`
}

func (c eraseCommand) Validate() error {
	given := slices.DeleteFunc([]string{c.Email, c.UserID, c.Receipt}, func(value string) bool { return value == "" })
	switch {
	case len(given) != 1:
		return errors.New("give one of: an address, --user-id or --receipt")
	case c.Receipt != "" && c.Keep != "":
		return errors.New("--keep cannot go with --receipt, which says what was kept")
	}
	return nil
}

// Run prints receipts as JSON lines in any case, so that they can be appended to one file.
func (c eraseCommand) Run(ctx context.Context, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		receipts, err := c.erase(ctx, tools.Service)
		var subscribers, attempts int
		for _, receipt := range receipts {
			subscribers, attempts = subscribers+receipt.Subscribers, attempts+receipt.Attempts
			err = errors.Join(err, json.NewEncoder(process.Stdout).Encode(receipt))
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(process.Stderr, "Subscribers erased: %d. Attempts erased: %d. Keep the receipt, for use after a restore.\n", subscribers, attempts)
		if len(tools.Service.Targets()) > 0 {
			fmt.Fprintln(process.Stderr, "The server deletes the contact at Resend, now or when it next runs.")
		}
		return nil
	})
}

func (c eraseCommand) erase(ctx context.Context, s *service.Service) ([]service.Receipt, error) {
	if c.Receipt != "" {
		receipts, err := readReceipts(c.Receipt)
		if err != nil {
			return nil, err
		}
		return s.Reapply(ctx, receipts)
	}
	receipt, err := s.Erase(ctx, c.Email, c.UserID, service.Keep(c.Keep))
	if receipt == nil {
		return nil, err
	}
	return []service.Receipt{*receipt}, err
}

func readReceipts(path string) (receipts []service.Receipt, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(asUTF8(file)); ; {
		var receipt service.Receipt
		switch err := decoder.Decode(&receipt); {
		case errors.Is(err, io.EOF) && len(receipts) > 0:
			return receipts, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%s holds no receipt", path)
		case err != nil:
			return nil, fmt.Errorf("%s: receipt %d is not JSON as assent erase prints it: %w", path, len(receipts)+1, err)
		}
		receipts = append(receipts, receipt)
	}
}

// asUTF8 is for PowerShell, whose > writes UTF-16.
func asUTF8(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}
