package transfer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

var today = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

func fileOf(name, content string) File {
	return File{Name: name, Content: strings.NewReader(content), Size: int64(len(content))}
}

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, members ...string) File {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(members); i += 2 {
		w, err := archive.Create(members[i])
		must(t, err)
		_, err = w.Write([]byte(members[i+1]))
		must(t, err)
	}
	must(t, archive.Close())
	return fileOf("export.zip", packed.String())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, options Options, files ...File) (*Batch, error) {
	t.Helper()
	options.DefaultList = "weekly"
	batch, err := Read(t.Context(), files, options, today, func(int) {})
	if err == nil {
		t.Cleanup(func() { must(t, batch.Close()) })
	}
	return batch, err
}

// summary has each claim as "local-part state [first name] [date]", and each bad row as "bad line".
func summary(t *testing.T, batch *Batch) string {
	t.Helper()
	var said []string
	for person, err := range batch.People() {
		must(t, err)
		for _, c := range person.Claims {
			local, _, _ := strings.Cut(c.Address.Key, "@")
			date := strings.TrimSuffix(timeText(c.ConfirmedAt)+timeText(c.OptedOutAt), "T00:00:00Z")
			state := StateOf(&c)
			if c.Contradicted {
				state = "kept out"
			}
			said = append(said, strings.Join(strings.Fields(fmt.Sprint(local, " ", state, " ", c.FirstName, " ", date)), " "))
		}
	}
	for _, bad := range batch.Survey.BadRows {
		said = append(said, fmt.Sprint("bad ", bad.Line))
	}
	return strings.Join(said, "; ")
}

// example is a file, in which a lone @ stands for @example.org, and what it must say or the error that it must give.
type example struct {
	name, file, content string
	options             Options
	want, wantError     string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			if e.file == "" {
				e.file = "list.csv"
			}
			batch, err := read(t, e.options, fileOf(e.file, strings.ReplaceAll(e.content, "@", "@example.org")))
			if e.wantError != "" {
				if err == nil || !strings.Contains(err.Error(), e.wantError) || strings.Contains(err.Error(), "@") {
					t.Fatalf("got error %v, want one with %q and no address", err, e.wantError)
				}
				return
			}
			must(t, err)
			if got := summary(t, batch); got != e.want {
				t.Errorf("\n got %s\nwant %s", got, e.want)
			}
		})
	}
}
