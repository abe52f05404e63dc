package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
)

// List is a newsletter's settings. Saving it needs a Key, a Name, a ConsentText and a PolicyVersion.
type List struct {
	Key             string                     `json:"key"`
	Name            string                     `json:"name"`
	ConsentText     string                     `json:"consent_text"`
	FormVersion     string                     `json:"form_version,omitempty"`
	PolicyVersion   string                     `json:"policy_version"`
	PolicyURL       string                     `json:"policy_url,omitempty"`
	Locale          string                     `json:"locale,omitempty"`
	Translations    map[string]ListTranslation `json:"translations,omitempty"`
	AskFirstName    bool                       `json:"ask_first_name,omitempty"`
	Fields          []ListField                `json:"fields,omitempty"`
	Offers          []ListOffer                `json:"offers,omitempty"`
	From            string                     `json:"from,omitempty"`
	ReplyTo         string                     `json:"reply_to,omitempty"`
	PendingURL      string                     `json:"pending_url,omitempty"`
	ConfirmedURL    string                     `json:"confirmed_url,omitempty"`
	WelcomeText     string                     `json:"welcome_text,omitempty"`
	WelcomeTemplate string                     `json:"welcome_template,omitempty"`
	ResendTopicID   string                     `json:"resend_topic_id,omitempty"`
	ResendSegmentID string                     `json:"resend_segment_id,omitempty"`
	ListmonkListID  int                        `json:"listmonk_list_id,omitempty"`
	// LinkLifetime and RemindAfter are durations such as "48h".
	LinkLifetime string `json:"link_lifetime,omitempty"`
	RemindAfter  string `json:"remind_after,omitempty"`
	Archived     bool   `json:"archived,omitempty"`
	// ManagedInFile marks a list of assent.toml, which cannot be saved.
	ManagedInFile bool `json:"managed_in_file,omitempty"`

	// ETag is set by List and SaveList. While it is, saving fails with ErrListChanged if somebody else has saved since.
	ETag string `json:"-"`
}

// ListField is an extra field. Forms ask for it if it has a Label.
type ListField struct {
	Key      string `json:"key"`
	Label    string `json:"label,omitempty"`
	Required bool   `json:"required,omitempty"`
}

// ListOffer is a download that a reader gets after confirming.
type ListOffer struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	URL  string `json:"url"`
}

// ListTranslation is a list's words in another language.
type ListTranslation struct {
	Name        string `json:"name,omitempty"`
	ConsentText string `json:"consent_text"`
	WelcomeText string `json:"welcome_text,omitempty"`
}

func listPath(key string) string { return "/v1/lists/" + segment(key) }

// Lists yields every list, archived ones too. It ends after an error.
func (c *Client) Lists(ctx context.Context) iter.Seq2[*List, error] {
	return each[List](ctx, c, "/v1/lists", url.Values{})
}

// List returns the list with the key.
func (c *Client) List(ctx context.Context, key string) (*List, error) {
	return c.callForList(ctx, get(listPath(key)))
}

// SaveList creates a list, or replaces all of its settings. With an ETag, it is not retried once it may have taken effect.
func (c *Client) SaveList(ctx context.Context, list List) (*List, error) {
	return c.callForList(ctx, putList(list))
}

// SaveListWithResend is SaveList that also gives the list a topic and a segment at Resend.
func (c *Client) SaveListWithResend(ctx context.Context, list List) (*List, error) {
	r := putList(list)
	r.path += "?connect=resend"
	return c.callForList(ctx, r)
}

func putList(list List) request {
	return request{method: http.MethodPut, path: listPath(list.Key), body: list, ifMatch: list.ETag, once: list.ETag != ""}
}

func (c *Client) callForList(ctx context.Context, r request) (*List, error) {
	var list List
	header, err := c.send(ctx, r, &list)
	if err != nil {
		return nil, err
	}
	list.ETag = header.Get("ETag")
	return &list, nil
}
