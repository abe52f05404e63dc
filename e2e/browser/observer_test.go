package browser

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

// observer keeps what a tab's developer tools would show.
type observer struct {
	mu sync.Mutex
	// logged has content-policy errors, failed requests and error statuses.
	logged []*log.Entry
	// posts are the headers of each form that was sent, as they went on the wire.
	posts []network.Headers
	// requested are URLs, and said is what scripts wrote to the console.
	requested, said []string
	// postCount is reported before the answer's page loads, which posts may not be.
	postCount int
	// refusedAt starts the URLs that the test expects an error from.
	refusedAt string
}

func (o *observer) observe(event any) {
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
			o.said = append(o.said, string(argument.Value))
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

func (o *observer) expectRefusalAt(url string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refusedAt = url
}

func (o *observer) problems() (problems []string) {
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

func (o *observer) formsSent() []network.Headers {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.posts)
}

func (o *observer) formCount() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.postCount
}

func (o *observer) requestsTo(path string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Count(strings.Join(o.requested, " "), path)
}

func (o *observer) console() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.said, "\n")
}
