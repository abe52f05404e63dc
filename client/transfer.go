package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
)

// ImportOptions are those of `assent import`. A refusal's Questions say which ones a file needs.
type ImportOptions struct {
	List string
	// ConsentSource says where and how these people agreed.
	ConsentSource                           string
	Filename, Encoding, Timezone, DateOrder string
	Status, Map, Column                     []string
	JoinTopic, DryRun                       bool
}

// ImportReport counts what an import did, or would do in a dry run.
type ImportReport struct {
	DryRun          bool           `json:"dry_run"`
	Rows            int            `json:"rows"`
	Imported        int            `json:"imported"`
	Pending         int            `json:"pending"`
	Unsubscribed    int            `json:"unsubscribed"`
	Bounced         int            `json:"bounced"`
	Complained      int            `json:"complained"`
	Unchanged       int            `json:"unchanged"`
	KeptOut         int            `json:"kept_out"`
	Outdated        int            `json:"outdated"`
	Erased          int            `json:"erased"`
	Duplicates      int            `json:"duplicates"`
	FieldsAdded     int            `json:"fields_added"`
	Syncing         int            `json:"syncing"`
	UnclearAtResend int            `json:"unclear_at_resend"`
	Bad             int            `json:"bad"`
	BadRows         []BadRow       `json:"bad_rows"`
	States          map[string]int `json:"states"`
	// Files says how each file was read, and People what became of each person, in the API's JSON.
	Files  json.RawMessage `json:"files"`
	People json.RawMessage `json:"people"`
}

// BadRow is a row that could not be imported.
type BadRow struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Email  string `json:"email"`
	Reason string `json:"reason"`
}

// Question is something about a file that an import will not guess.
type Question struct {
	File    string   `json:"file"`
	Column  string   `json:"column"`
	Text    string   `json:"text"`
	Why     string   `json:"why"`
	Samples []string `json:"samples"`
	// Option is the import's option that takes the Value of one of the Answers.
	Option  string                            `json:"option"`
	Answers []struct{ Value, Meaning string } `json:"answers"`
}

// Import reads another tool's export, or Assent's own. It sends no mail, and a repeat changes nothing.
func (c *Client) Import(ctx context.Context, file io.Reader, o ImportOptions) (*ImportReport, error) {
	query := queryOf(map[string]string{
		"list": o.List, "consent_source": o.ConsentSource, "filename": o.Filename, "encoding": o.Encoding,
		"timezone": o.Timezone, "date_order": o.DateOrder,
		"join_topic": strconv.FormatBool(o.JoinTopic), "dry_run": strconv.FormatBool(o.DryRun),
	})
	query["status"], query["map"], query["column"] = o.Status, o.Map, o.Column
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	// NopCloser keeps net/http from closing the caller's file, which an import after a dry run needs again.
	response, err := c.open(ctx, c.untimed(), post("/v1/imports?"+query.Encode(), nil), header, io.NopCloser(file))
	if err != nil {
		return nil, err
	}
	var report ImportReport
	if err := readAnswer(response, &report); err != nil {
		return nil, err
	}
	return &report, nil
}

// ExportOptions are all optional.
type ExportOptions struct {
	// Ledger exports the consent ledger instead of the subscribers.
	Ledger bool
	// Format is csv, the default, or jsonl.
	Format string
	Search Search
}

// Export writes a file to w. After an error, what it has written is not the whole file.
func (c *Client) Export(ctx context.Context, w io.Writer, o ExportOptions) error {
	path, query := "/v1/exports/subscribers?", o.Search.query()
	if o.Ledger {
		path = "/v1/exports/ledger?"
	}
	if o.Format != "" {
		query.Set("format", o.Format)
	}
	response, err := c.open(ctx, c.untimed(), get(path+query.Encode()), http.Header{}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(w, response.Body)
	return err
}

// untimed is for files, which take as long as their size needs. Only the context ends such a call.
func (c *Client) untimed() *http.Client {
	sender := c.http
	sender.Timeout = 0
	return &sender
}
