package rig

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Trouble is what the proxy does to the traffic. The zero value is none.
type Trouble struct {
	// Refuse closes each new connection.
	Refuse bool
	// Hang holds all that is sent either way, until the trouble changes.
	Hang bool
	// Delay holds up each reply.
	Delay time.Duration
	// DropCommitReply lets half of the commits reach the server, and cuts their connections in place of the reply.
	DropCommitReply bool
	// HoldCommit is the longest that half of the commits are held up, after the statements before them have gone.
	HoldCommit time.Duration
}

// Proxy stands between the replicas and PostgreSQL, and reads enough of the protocol to know a COMMIT.
type Proxy struct {
	// DroppedCommits counts those that the server did and its client never heard of.
	DroppedCommits atomic.Int64

	listener net.Listener
	server   string
	trouble  atomic.Pointer[Trouble]
	links    sync.Map // *link
}

// link is one client's connection.
type link struct {
	*Proxy
	client, server net.Conn
	open           context.Context
	close          context.CancelFunc
	// commits are the names of prepared COMMIT statements.
	commits map[string]bool
	doomed  atomic.Bool
}

func (r *Rig) startProxy(server string) (err error) {
	p := &Proxy{server: server}
	p.Set(Trouble{})
	if p.listener, err = net.Listen("tcp", r.host+":0"); err != nil {
		return err
	}
	go func() {
		for client, err := p.listener.Accept(); err == nil; client, err = p.listener.Accept() {
			go p.serve(client)
		}
	}()
	r.Proxy = p
	r.onClose(func() {
		p.listener.Close()
		p.Cut()
	})
	return nil
}

// Set changes the trouble, for open connections too.
func (p *Proxy) Set(trouble Trouble) { p.trouble.Store(&trouble) }

// Cut closes the open connections.
func (p *Proxy) Cut() {
	for l := range p.links.Range {
		l.(*link).close()
	}
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	if p.trouble.Load().Refuse {
		return
	}
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer server.Close()
	l := &link{Proxy: p, client: client, server: server, commits: map[string]bool{}}
	l.open, l.close = context.WithCancel(context.Background())
	p.links.Store(l, nil)
	defer p.links.Delete(l)
	go l.passRequests()
	go l.passReplies()
	<-l.open.Done()
}

func (l *link) sitOutHang() {
	for l.trouble.Load().Hang && Sleep(l.open, 20*time.Millisecond) {
	}
}

func (l *link) passRequests() {
	defer l.close()
	in, out := bufio.NewReaderSize(l.client, 64<<10), bufio.NewWriterSize(l.server, 64<<10)
	var message []byte
	// Each message has a type and a length, but for the first, which has no type.
	for head := 4; ; head = 5 {
		start, err := in.Peek(head)
		if err != nil {
			return
		}
		length := head - 4 + int(binary.BigEndian.Uint32(start[head-4:]))
		message = append(message[:0], make([]byte, length)...)
		if _, err := io.ReadFull(in, message); err != nil {
			return
		}
		l.sitOutHang()
		if head == 5 && l.isCommit(message) && rand.N(2) == 0 {
			trouble := l.trouble.Load()
			if trouble.HoldCommit > 0 && out.Flush() == nil {
				Sleep(l.open, rand.N(trouble.HoldCommit))
			}
			l.doomed.Store(trouble.DropCommitReply)
		}
		if _, err := out.Write(message); err != nil || in.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}

// isCommit notes a Parse of COMMIT, and reports its Bind. Each begins with two strings.
func (l *link) isCommit(message []byte) bool {
	first, rest, _ := bytes.Cut(message[5:], []byte{0})
	second, _, _ := bytes.Cut(rest, []byte{0})
	if message[0] == 'P' && string(second) == "COMMIT" {
		l.commits[string(first)] = true
	}
	return message[0] == 'B' && l.commits[string(second)]
}

func (l *link) passReplies() {
	defer l.close()
	buffer := make([]byte, 1<<20)
	for {
		// The delay starts with a reply, and then serves for all of it that has come.
		n, err := l.server.Read(buffer)
		if delay := l.trouble.Load().Delay; delay > 0 && err == nil {
			Sleep(l.open, delay)
			_ = l.server.SetReadDeadline(time.Now().Add(time.Millisecond))
			more, _ := io.ReadFull(l.server, buffer[n:]) // the next read meets any real error again
			n += more
			_ = l.server.SetReadDeadline(time.Time{})
		}
		l.sitOutHang()
		if l.doomed.Load() && bytes.Contains(buffer[:n], []byte("COMMIT\x00")) {
			l.DroppedCommits.Add(1)
			return
		}
		if _, writeErr := l.client.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}
