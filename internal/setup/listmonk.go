package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/listmonk"
)

const (
	varListmonkURL = "ASSENT_LISTMONK_URL"
	varListmonkKey = "ASSENT_LISTMONK_API_KEY"
)

// linksListmonk reports whether any flag is about listmonk. Most publishers have none, so nobody else is asked.
func (r *run) linksListmonk() bool {
	return cmp.Or(r.Answers.ListmonkURL, r.Answers.ListmonkKey, r.Answers.ListmonkList) != ""
}

func (r *run) askListmonk(ctx context.Context) {
	if !r.linksListmonk() {
		return
	}
	r.settleVariable(ctx, varListmonkURL, question{
		flag: "listmonk-url", given: r.Answers.ListmonkURL, parse: parseSite, Prompt: Prompt{Text: "Root URL of listmonk"},
	})
	r.settleVariable(ctx, varListmonkKey, question{
		flag: "listmonk-key", given: r.Answers.ListmonkKey, parse: func(text string) (string, error) { return text, nil },
		Prompt: Prompt{Text: "API user at listmonk, as user:token (not shown)", Secret: true},
	})
	if r.err != nil {
		return
	}
	var found []listmonk.List
	r.err = r.withListmonk(func(client *listmonk.Client) error {
		all, failure := client.Lists(ctx)
		if failure != nil {
			return fmt.Errorf("--listmonk-url and --listmonk-key could not be used: %w", failure)
		}
		found = all
		return nil
	})
	r.askListmonkList(ctx, found)
}

func (r *run) askListmonkList(ctx context.Context, found []listmonk.List) {
	q := question{flag: "listmonk-list", given: r.Answers.ListmonkList, optional: true}
	q.parse = func(text string) (string, error) {
		id, _ := strconv.Atoi(text) // No list has the ID zero.
		switch old := r.stored.Get(r.list.Key); {
		case !slices.ContainsFunc(found, func(list listmonk.List) bool { return list.ID == id }):
			return "", errors.New("must be the ID of a list at listmonk")
		case r.list.Key == "":
			return "", errors.New("needs --list")
		case old != nil && old.InFile && old.ListmonkListID != id:
			return "", r.setInFile()
		}
		return strconv.Itoa(id), nil
	}
	if r.list.ListmonkListID != 0 {
		q.current = strconv.Itoa(r.list.ListmonkListID)
	}
	r.list.ListmonkListID, _ = strconv.Atoi(r.settle(ctx, q)) // It is a number or empty.
	sameName := slices.IndexFunc(found, func(list listmonk.List) bool { return list.Name == r.list.Name })
	if r.list.ListmonkListID == 0 && sameName >= 0 {
		r.list.ListmonkListID = found[sameName].ID
	}
}

// linkListmonk makes the list at listmonk, unless one has been named or found.
func (r *run) linkListmonk(ctx context.Context) error {
	if !r.linksListmonk() {
		return nil
	}
	return r.withListmonk(func(client *listmonk.Client) error {
		if r.list.ListmonkListID == 0 {
			created, failure := client.CreateList(ctx, r.list.Name)
			if failure != nil {
				return fmt.Errorf("the list at listmonk: %w", failure)
			}
			r.list.ListmonkListID = created.ID
		}
		if old := r.stored.Get(r.list.Key); old == nil || old.ListmonkListID != r.list.ListmonkListID {
			r.did("Linked the list to list %d at listmonk.", r.list.ListmonkListID)
		}
		return nil
	})
}

func (r *run) withListmonk(use func(*listmonk.Client) error) error {
	cfg, err := config.Peek(r.settings.environ())
	if err != nil {
		return err
	}
	client := listmonk.New(listmonk.Options{
		URL: cfg.Listmonk.URL, APIKey: cfg.Listmonk.APIKey, UserAgent: "assent/" + r.Version,
	})
	defer client.Close()
	return use(client)
}
