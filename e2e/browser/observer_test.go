package browser

import (
	"fmt"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
)

// observer keeps what a tab's developer tools would show.
type observer struct {
	mu sync.Mutex
	// logged has content-policy errors, failed requests and error statuses.
	logged []*log.Entry
	// posts are the headers of each form that was sent, as they went on the wire.
	posts []network.Headers
	// refusedAt is a URL that the test expects an error status from.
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
		if entry.Source != log.EntrySourceNetwork || entry.URL != o.refusedAt {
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
