package chromium

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
)

// Observer keeps what a tab's developer tools would show.
type Observer struct {
	mu sync.Mutex
	// logged has content-policy errors, failed requests and error statuses.
	logged []*log.Entry
	// posts are the headers of each form that was sent, as they went on the wire.
	posts []network.Headers
	// requested are URLs, and printed is what scripts wrote to the console.
	requested, printed []string
	// postCount is reported before the answer's page loads, which posts may not be.
	postCount int
	// refusedAt starts the URLs that the test expects an error from.
	refusedAt string
}

func (o *Observer) observe(event any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch event := event.(type) {
	case *log.EventEntryAdded:
		if level := event.Entry.Level; level == log.EntryLevelError || level == log.EntryLevelWarning {
			o.logged = append(o.logged, event.Entry)
		}
	case *runtime.EventExceptionThrown:
		o.logged = append(o.logged, &log.Entry{Text: fmt.Sprintf("%+v", event.ExceptionDetails.Exception)})
	case *runtime.EventConsoleAPICalled:
		for _, argument := range event.Args {
			o.printed = append(o.printed, string(argument.Value))
		}
	case *network.EventRequestWillBeSent:
		o.requested = append(o.requested, event.Request.URL)
		if event.Request.Method == http.MethodPost {
			o.postCount++
		}
	case *network.EventRequestWillBeSentExtraInfo:
		if event.Headers["Content-Length"] != nil {
			o.posts = append(o.posts, event.Headers)
		}
	}
}

// ExpectRefusalAt allows errors from the URLs that start so.
func (o *Observer) ExpectRefusalAt(url string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refusedAt = url
}

// Problems returns the errors and warnings that the test did not expect.
func (o *Observer) Problems() (problems []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, entry := range o.logged {
		refused := entry.Source == log.EntrySourceNetwork && strings.HasPrefix(entry.URL, o.refusedAt) ||
			strings.Contains(entry.Text, "CORS") && strings.Contains(entry.Text, o.refusedAt)
		if !refused || o.refusedAt == "" {
			problems = append(problems, fmt.Sprintf("%s (%s)", entry.Text, entry.URL))
		}
	}
	return problems
}

// FormsSent returns the headers of each form that was sent.
func (o *Observer) FormsSent() []network.Headers {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.posts)
}

// FormCount counts the forms that were sent.
func (o *Observer) FormCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.postCount
}

// RequestsTo counts the requests to a path.
func (o *Observer) RequestsTo(path string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Count(strings.Join(o.requested, " "), path)
}

// Console returns what scripts wrote to the console.
func (o *Observer) Console() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.printed, "\n")
}
