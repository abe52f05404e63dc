package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// Mishap is what becomes of Resend's webhooks.
type Mishap int32

// The mishaps.
const (
	OnTime Mishap = iota
	// Late ones come in order, once the mishap has ended.
	Late
	Twice
	OutOfOrder
	Never
)

const noticesAtOnce = 16

// Notices takes Resend's webhooks to the replicas, and repeats each until one has taken it.
type Notices struct {
	rig     *Rig
	client  *http.Client
	mishap  atomic.Int32
	pending atomic.Int64
	turns   chan struct{}
	posting sync.WaitGroup
}

func (r *Rig) startNotices() {
	n := &Notices{rig: r, turns: make(chan struct{}, noticesAtOnce)}
	n.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: noticesAtOnce}, Timeout: 15 * time.Second}
	r.Notices = n
	r.onClose(n.client.CloseIdleConnections)
	r.every(20*time.Millisecond, n.dispatch)
}

// Set decides about the webhooks from now on.
func (n *Notices) Set(mishap Mishap) { n.mishap.Store(int32(mishap)) }

// Pending counts the webhooks that are on their way.
func (n *Notices) Pending() int64 { return n.pending.Load() }

// dispatch sends the webhooks that the fake has made since the last call on their way.
func (n *Notices) dispatch(ctx context.Context) {
	mishap := Mishap(n.mishap.Load())
	if mishap == Late {
		return
	}
	for _, webhook := range n.rig.Resend.TakeWebhooks() {
		waits := map[Mishap][]time.Duration{OnTime: {0}, Twice: {0, rand.N(8 * time.Second)}, OutOfOrder: {rand.N(8 * time.Second)}}[mishap]
		p, notices := n.note(webhook)
		for _, wait := range waits {
			n.pending.Add(1)
			n.posting.Go(func() {
				defer n.pending.Add(-1)
				for ; Sleep(ctx, wait) && !n.post(ctx, webhook); wait = time.Second {
				}
				p.Change(func() {
					for _, notice := range notices {
						if notice.Told.IsZero() {
							notice.Told = time.Now()
						}
					}
				})
			})
		}
	}
}

// note adds the opt-outs that a webhook tells of to its person's history.
func (n *Notices) note(webhook resendtest.Webhook) (p *history.Person, notices []*history.Notice) {
	var event struct {
		Data struct {
			Unsubscribed bool
			Topics       []topicChoice
		}
	}
	_ = json.Unmarshal(webhook.Body, &event) // the fake has just encoded it
	if event.Data.Unsubscribed {
		notices = append(notices, &history.Notice{At: webhook.At})
	}
	for _, topic := range event.Data.Topics {
		if topic.Subscription == "opt_out" {
			notices = append(notices, &history.Notice{At: webhook.At, List: listOf(n.rig.Resend.topics, topic.ID)})
		}
	}
	p = n.rig.History.Person(webhook.Email)
	p.Change(func() { p.Notices = append(p.Notices, notices...) })
	return p, notices
}

// post reports whether there is no need to try again.
func (n *Notices) post(ctx context.Context, webhook resendtest.Webhook) bool {
	n.turns <- struct{}{}
	defer func() { <-n.turns }()
	replica := n.rig.Replicas[rand.N(len(n.rig.Replicas))]
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+replica.Address+"/webhooks/resend", bytes.NewReader(webhook.Body)) // the URL is valid
	request.Header = webhook.Header(time.Now())
	response, err := n.client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // the status is the answer
	// A replica whose clock is wrong refuses the signature. One that always did would never come to rest.
	again := response.StatusCode == http.StatusServiceUnavailable || response.StatusCode == http.StatusUnauthorized
	if response.StatusCode != http.StatusOK && !again {
		n.rig.History.Incident(fmt.Sprintf("a %s webhook was answered %s: %s", webhook.Type, response.Status, body))
	}
	return !again
}
