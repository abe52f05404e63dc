// Package audit says who did what. It does no I/O.
//
// An edge (the API, the console, the command line) calls [Begin] for each request. The context then carries a
// [Pending] line, which the first transaction or statement that writes for that context stores too. So no change can
// commit without its line, and no command has to remember it.
package audit

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/input"
)

// Via is the edge that a request came through.
type Via string

// The edges.
const (
	API     Via = "api"
	CLI     Via = "cli"
	Console Via = "console"
	// SQL is a call of a SQL function. Its author is the database user.
	SQL Via = "sql"
	// Reader is for a reader who gets or erases their own data, so that the operator can show that it was done.
	Reader Via = "reader"
)

// Author is who asked.
type Author struct {
	// KeyName is the name of the API key. The command line needs no key, so there it is the system account.
	KeyName string
	Via     Via
}

// Line is one request of an operator. It names no reader, so it outlasts erasures.
type Line struct {
	ID         uuid.UUID
	OccurredAt time.Time
	Author
	// Action is a stable name to filter by, such as "erase".
	Action string
	// Detail says it in words, with the options that were chosen.
	Detail string
	// SubscriberID is zero unless the request was about one.
	SubscriberID uuid.UUID
}

// Filter picks lines. An empty field matches all.
type Filter struct {
	Author
	Action       string
	SubscriberID uuid.UUID
	// Since is inclusive, and Until is not.
	Since, Until time.Time
	NewestFirst  bool
}

// sameActions gives one name to what the edges call by several, so that one filter finds them all.
var sameActions = map[string]string{
	"access": "access-report", "get-proof": "proof", "lookup-proof": "proof",
	"invite-send": "invite", "invitations-start": "invite", "invite-unsubscribe": "unsubscribe-unanswered",
	"invite-stop": "stop-invitations", "invitations-stop": "stop-invitations",
	"keys": "keys-create", "lift": "lift-suppression", "readers-move": "move",
	"lists-save": "save-list", "lists-archive": "save-list",
	"outbox-retry": "outbox", "outbox-release": "outbox", "outbox-discard": "outbox", "outbox-replay": "replay-webhooks",
}

// Pending is the line of a request that is under way. It is safe for concurrent use.
type Pending struct {
	mu     sync.Mutex
	line   Line
	notes  []string
	stored bool
}

type (
	authorKey  struct{}
	pendingKey struct{}
)

// WithAuthor names the author of a request that gets no line, because its own record shows who asked.
func WithAuthor(ctx context.Context, author Author) context.Context {
	return context.WithValue(ctx, authorKey{}, author)
}

// AuthorOf is zero for a reader's request, and for background work.
func AuthorOf(ctx context.Context) Author {
	author, _ := ctx.Value(authorKey{}).(Author)
	return author
}

// Begin starts the line of a request.
func Begin(ctx context.Context, author Author, action, detail string) context.Context {
	line := Line{Author: author, Action: cmp.Or(sameActions[action], action), Detail: detail}
	return context.WithValue(WithAuthor(ctx, author), pendingKey{}, &Pending{line: line})
}

// Without is for writes that are not the request's own work, such as those of opening the database.
func Without(ctx context.Context) context.Context { return context.WithValue(ctx, pendingKey{}, nil) }

// Unstored returns the context's line, or nil if it has none or that has been stored.
func Unstored(ctx context.Context) *Pending {
	p, _ := ctx.Value(pendingKey{}).(*Pending)
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stored {
		return nil
	}
	return p
}

func change(ctx context.Context, apply func(*Pending)) {
	if p := Unstored(ctx); p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		apply(p)
	}
}

// Describe replaces the words of the context's line. Like Note and About, it must come before the first write.
func Describe(ctx context.Context, detail string) {
	change(ctx, func(p *Pending) { p.line.Detail = detail })
}

// SetAction is for a form that does one of several things.
func SetAction(ctx context.Context, action string) {
	change(ctx, func(p *Pending) { p.line.Action = action })
}

// Note adds an option to the context's line. The value must not be a reader's name or a user ID.
func Note(ctx context.Context, name, value string) {
	change(ctx, func(p *Pending) { p.notes = append(p.notes, name+"="+value) })
}

// About says which subscriber the context's line is about. A command on a single subscriber need not call it.
func About(ctx context.Context, subscriberID uuid.UUID) {
	change(ctx, func(p *Pending) { p.line.SubscriberID = subscriberID })
}

// Drop is for a request that reaches only a test run, which must leave nothing behind.
func Drop(ctx context.Context) {
	change(ctx, func(p *Pending) { p.stored = true })
}

// Line returns the line to store. Each call gives the same ID, so a line that is stored twice is kept once.
func (p *Pending) Line(now time.Time) Line {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line.ID == uuid.Nil {
		p.line.ID = uuid.Must(uuid.NewV7())
	}
	line := p.line
	if len(p.notes) > 0 {
		line.Detail += " (" + strings.Join(p.notes, ", ") + ")"
	}
	line.OccurredAt, line.Detail = now, clean(line.Detail)
	return line
}

// MarkStored says that the line is durable.
func (p *Pending) MarkStored() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stored = true
}

// maxDetail is in characters. A line can quote input that has not been checked yet.
const maxDetail = 500

// clean makes one short line of valid text, with any address taken out.
func clean(detail string) string {
	characters := []rune(input.Label(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, detail)))
	return string(characters[:min(len(characters), maxDetail)])
}
