package listmonk

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
)

// Permissions are what the API user's role must have.
var Permissions = []string{
	"lists:get_all", "lists:manage_all", "subscribers:get_all", "subscribers:manage", "subscribers:sql_query",
}

// List is a mailing list.
type List struct {
	ID int `json:"id"`
	// UUID tells a list from one that has the same ID in another installation.
	UUID string `json:"uuid"`
	Name string `json:"name"`
	// Type is "public" if listmonk's own form lets anybody join.
	Type string `json:"type"`
	// OptIn is "double" if campaigns leave out those who are unconfirmed.
	OptIn string `json:"optin"`
}

// Lists returns every list. It fails if the API user lacks one of Permissions,
// because listmonk would then leave subscribers out of its answers without an error.
func (c *Client) Lists(ctx context.Context) ([]List, *outbox.Failure) {
	var user struct {
		Role struct {
			Permissions []string `json:"permissions"`
		} `json:"user_role"`
	}
	if failure := c.call(ctx, http.MethodGet, "/api/profile", nil, &user); failure != nil {
		return nil, failure
	}
	granted := func(permission string) bool { return slices.Contains(user.Role.Permissions, permission) }
	if missing := slices.DeleteFunc(slices.Clone(Permissions), granted); len(missing) > 0 {
		return nil, &outbox.Failure{
			Verdict: outbox.Paused,
			Reason:  "check ASSENT_LISTMONK_API_KEY: its user's role at listmonk lacks " + strings.Join(missing, ", "),
		}
	}
	var page listsPage
	failure := c.call(ctx, http.MethodGet, "/api/lists?minimal=true&per_page=all", nil, &page)
	return page, failure
}

// CreateList makes a private list. It is double opt-in, so that its campaigns go only to those who are confirmed.
func (c *Client) CreateList(ctx context.Context, name string) (created List, _ *outbox.Failure) {
	body := map[string]string{"name": name, "type": "private", "optin": "double"}
	failure := c.call(ctx, http.MethodPost, "/api/lists", body, &created)
	return created, failure
}

type listsPage []List

// UnmarshalJSON also takes the empty array that listmonk sends in place of an empty page.
func (p *listsPage) UnmarshalJSON(data []byte) error {
	if string(data) == "[]" {
		return nil
	}
	return json.Unmarshal(data, &struct {
		Results *[]List `json:"results"`
	}{(*[]List)(p)})
}
