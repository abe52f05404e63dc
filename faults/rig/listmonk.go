package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

// ListmonkTrouble is what becomes of the requests to listmonk.
type ListmonkTrouble int32

// The troubles.
const (
	ListmonkWell ListmonkTrouble = iota
	ListmonkDown
	ListmonkRefusesKey
	ListmonkLosesReplies
	// ListmonkSlow lets each request take effect a second late, also if its client has gone.
	ListmonkSlow
)

// Listmonk is the fake on a port, with one list.
type Listmonk struct {
	*listmonktest.Site
	List    listmonktest.List
	trouble atomic.Int32
	// lastRead has, by subscriber ID, when the latest request of Assent's began that returned the subscriber.
	lastRead sync.Map
}

func (r *Rig) startListmonk() error {
	if !r.Mixed {
		return nil
	}
	site := listmonktest.InMemory(siteOwner{rig: r})
	r.Listmonk = &Listmonk{Site: site, List: site.CreateList("double")}
	listener, err := net.Listen("tcp", r.host+":0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(r.Listmonk.serve)}
	go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	r.onClose(func() { server.Close() })
	r.secrets = append(r.secrets, listmonktest.APIKey)
	r.env = append(r.env, "ASSENT_LISTMONK_URL=http://"+listener.Addr().String(), "ASSENT_LISTMONK_API_KEY="+listmonktest.APIKey)
	return nil
}

// Set decides about the requests from now on.
func (l *Listmonk) Set(trouble ListmonkTrouble) { l.trouble.Store(int32(trouble)) }

func (l *Listmonk) serve(w http.ResponseWriter, r *http.Request) {
	trouble := ListmonkTrouble(l.trouble.Load())
	switch trouble {
	case ListmonkDown:
		w.WriteHeader(http.StatusBadGateway)
		return
	case ListmonkRefusesKey:
		r.Header.Set("Authorization", "token api:revoked")
	case ListmonkSlow:
		time.Sleep(time.Second)
	case ListmonkWell, ListmonkLosesReplies:
	}
	began := time.Now()
	reply, err := l.Options.Transport.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	if trouble == ListmonkLosesReplies && r.Method != http.MethodGet {
		panic(http.ErrAbortHandler)
	}
	body, _ := io.ReadAll(reply.Body) // it is in memory
	var page struct {
		Data struct{ Results []struct{ ID int } }
	}
	_ = json.Unmarshal(body, &page) // any other reply has no results
	for _, subscriber := range page.Data.Results {
		if r.URL.Path == "/api/subscribers" {
			l.lastRead.Store(subscriber.ID, began)
		}
	}
	w.Header().Set("Content-Type", reply.Header.Get("Content-Type"))
	w.WriteHeader(reply.StatusCode)
	_, _ = w.Write(body) // the client may have gone
}

// WasReadSince reports whether Assent has read a subscriber since some time.
func (l *Listmonk) WasReadSince(reader *listmonktest.Reader, since time.Time) bool {
	at, read := l.lastRead.Load(reader.ID)
	return read && at.(time.Time).After(since)
}

// siteOwner stands in for a test. It has only the methods that a Site calls.
type siteOwner struct {
	testing.TB
	rig *Rig
}

func (siteOwner) Helper()                  {}
func (siteOwner) Context() context.Context { return context.Background() }
func (o siteOwner) Error(args ...any)      { o.rig.History.Incident(fmt.Sprint(args...)) }
