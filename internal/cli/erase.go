package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/textfile"
)

type eraseCommand struct {
	Email   string `arg:"" optional:"" help:"The address, in any spelling."`
	UserID  string `name:"user-id" placeholder:"ID" help:"An application's user, with every address that they have verified. It can go with an address."`
	Keep    string `placeholder:"fingerprint|proof|nothing" help:"What stays. The default is a keyed fingerprint, so that no import brings the person back, and with it a bounce or complaint."`
	Receipt string `placeholder:"FILE" help:"Erase again, after a restore, from a file of one or more receipts."`
}

func (c eraseCommand) Validate() error {
	switch namesPerson := c.Email != "" || c.UserID != ""; {
	case namesPerson == (c.Receipt != ""):
		return errors.New("give an address, --user-id or both; or else --receipt")
	case c.Receipt != "" && c.Keep != "":
		return errors.New("--keep cannot go with --receipt, which says what was kept")
	}
	return nil
}

// Run prints receipts as JSON lines in any case, so that they can be appended to one file.
func (c eraseCommand) Run(ctx context.Context, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		receipts, err := c.erase(ctx, tools.Eraser)
		var all privacy.Receipt
		for _, receipt := range receipts {
			all.Subscribers, all.Attempts = all.Subscribers+receipt.Subscribers, all.Attempts+receipt.Attempts
			all.Verified, all.Found = all.Verified+receipt.Verified, all.Found || receipt.Found
			err = errors.Join(err, json.NewEncoder(process.Stdout).Encode(receipt))
		}
		if err != nil {
			return err
		}
		if !all.Found && c.Receipt == "" {
			fmt.Fprintln(process.Stderr,
				"Nothing was found, so nobody was erased. Unless they were erased before, check the address or the user ID.")
		}
		fmt.Fprintf(process.Stderr,
			"Subscribers erased: %d. Attempts erased: %d. Verified addresses erased: %d. Keep the receipt, for use after a restore.\n",
			all.Subscribers, all.Attempts, all.Verified)
		hasAddress := slices.ContainsFunc(receipts, func(receipt privacy.Receipt) bool { return len(receipt.Addresses) > 0 })
		if hasAddress && len(tools.Lists.Current().Synced) > 0 {
			fmt.Fprintln(process.Stderr, "The server deletes them wherever your lists are synced, now or when it next runs.")
		}
		return nil
	})
}

func (c eraseCommand) erase(ctx context.Context, eraser *privacy.Eraser) ([]privacy.Receipt, error) {
	if c.Receipt != "" {
		receipts, err := readReceipts(c.Receipt)
		if err != nil {
			return nil, err
		}
		return eraser.Reapply(ctx, receipts)
	}
	receipt, err := eraser.Erase(ctx, c.Email, c.UserID, store.Keep(c.Keep))
	if receipt == nil {
		return nil, err
	}
	return []privacy.Receipt{*receipt}, err
}

func readReceipts(path string) (receipts []privacy.Receipt, err error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var receipt privacy.Receipt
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
