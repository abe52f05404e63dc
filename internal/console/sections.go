package console

import "github.com/assent-mail/assent/internal/access"

// section is a part of the console. Each is a type in a file of its own that embeds *shell, as keyPages does.
type section interface {
	routes() []route
}

func (c *Console) sections() []section {
	return []section{
		c,
		&erasePages{c.shell},
		&invitationPages{c.shell},
		&keyPages{c.shell},
		&reportPages{c.shell},
		&movePages{c.shell},
		&listPages{c.shell},
		&listEditor{c.shell},
		&publisherPages{c.shell},
		&readerListing{c.shell},
		&resendForms{c.shell},
	}
}

// route is a page or a form. Every POST must end in a redirect, unless it is a download or shows a mistake in the form.
type route struct {
	method, path string
	// needs is the scope that the route requires besides access.Read, which every page requires.
	needs  access.Scope
	handle handler
	kind   routeKind
}

type routeKind int

const (
	isPage routeKind = iota
	isChange
	isQuery
	isUpload
)

// get is a page.
func get(path string, needs access.Scope, handle handler) route {
	return route{"GET", path, needs, handle, isPage}
}

// post is a form that changes something. A double click runs it once.
func post(path string, needs access.Scope, handle handler) route {
	return route{"POST", path, needs, handle, isChange}
}

// postQuery is a form that changes nothing, such as a search or a download.
func postQuery(path string, needs access.Scope, handle handler) route {
	return route{"POST", path, needs, handle, isQuery}
}

// postUpload is a form with files. Its handler reads the body, and must check the form's token.
func postUpload(path string, needs access.Scope, handle handler) route {
	return route{"POST", path, needs, handle, isUpload}
}

// guard wraps a route's handler in the checks that its kind needs.
func (s *shell) guard(r route) handler {
	handle := r.handle
	switch r.kind {
	case isChange:
		handle = ownForm(s.once(audited(handle)))
	case isQuery:
		handle = ownForm(audited(handle))
	case isUpload:
		handle = audited(handle)
	case isPage:
	}
	return s.allowed(r.needs, handle)
}

func (c *Console) routes() []route {
	return []route{
		get("", access.Read, c.showOverview),

		get("/search", access.Read, c.showSearch),
		postQuery("/search", access.Read, c.search),
		get("/readers/{id}", access.Read, c.orGone(c.showReader)),
		get("/users/{id}", access.Read, c.orGone(c.showUser)),
		get("/unsubscribe", access.Subscribe, c.askToUnsubscribe),
		post("/unsubscribe", access.Subscribe, c.aboutAddress(c.unsubscribe)),
		post("/lift", access.Manage, c.aboutAddress(c.lift)),
		postQuery("/proof", access.Read, c.aboutAddress(c.downloadProof)),

		get("/outbox", access.Read, c.showOutbox),
		post("/outbox", access.Manage, c.workOutbox),
		get("/outbox/discard", access.Manage, c.askToDiscard),

		get("/import", access.Manage, c.showImport),
		postUpload("/import", access.Manage, c.importFiles),

		get("/export", access.Read, c.showExport),
		postQuery("/export", access.Read, c.export),

		get("/checkup", access.Read, c.showCheckup),
		post("/checkup", access.Manage, c.runCheckup),

		get("/activity", access.Read, c.showActivity),
	}
}
