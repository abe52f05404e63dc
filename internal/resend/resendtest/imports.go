package resendtest

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// maxImportBytes is the lowest of the limits that Resend's sources give.
	maxImportBytes = 50 << 20
	importIDPrefix = "10000000-0000-4000-8000-"
)

type contactImport struct {
	id, status             string
	createdAt, completedAt time.Time
	counts                 map[string]int

	// Each row is an address and a first name.
	rows     [][2]string
	upsert   bool
	segments []struct{ ID string }
	topics   []choice
}

// SetImportTime changes Options.ImportTime.
func (f *Fake) SetImportTime(d time.Duration) { f.locked(func() { f.options.ImportTime = d }) }

// FailNextImport makes the next one end as failed, after half of its rows.
func (f *Fake) FailNextImport() { f.locked(func() { f.failNextImport = true }) }

func (f *Fake) ifImportsAreOffered(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if f.options.Unknowns.NoImports {
			return refusal(http.StatusForbidden, "validation_error", "Contact imports are not enabled for this team.")
		}
		return handle(c)
	}
}

// createImport takes no column_map: the columns go by their exact names.
func (f *Fake) createImport(c *call) reply {
	form := c.Clone(c.Context())
	form.Body = io.NopCloser(bytes.NewReader(c.body))
	file, _, err := form.FormFile("file")
	if err != nil {
		return missing("`file`").reply()
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(c.body) > maxImportBytes || len(records) == 0 || !slices.Contains(records[0], "email") {
		return invalid("The `file` must be CSV of at most 50MB, with an \"email\" column.").reply()
	}
	conflict := cmp.Or(form.FormValue("on_conflict"), "upsert")
	job := &contactImport{
		id: numberedID(importIDPrefix, len(f.imports)), status: "queued", createdAt: f.now(), upsert: conflict == "upsert",
		counts: map[string]int{"total": 0, "created": 0, "updated": 0, "skipped": 0, "failed": 0},
	}
	list := func(name string, into any) bool {
		return json.Unmarshal([]byte(cmp.Or(form.FormValue(name), "[]")), into) == nil
	}
	if !job.upsert && conflict != "skip" || !list("segments", &job.segments) || !list("topics", &job.topics) {
		return invalid("Invalid `on_conflict`, `segments` or `topics` field.").reply()
	}
	if refused := f.checkChoices(job.topics); refused != nil {
		return *refused
	}
	if slices.ContainsFunc(job.segments, func(segment struct{ ID string }) bool { return !f.hasSegment(segment.ID) }) {
		return noSegment
	}
	email, name := slices.Index(records[0], "email"), slices.Index(records[0], "first_name")
	for _, record := range records[1:] {
		row := [2]string{record[email]}
		if name >= 0 {
			row[1] = record[name]
		}
		job.rows = append(job.rows, row)
	}
	f.imports = append(f.imports, job)
	f.runImport(job)
	return jsonReply(http.StatusCreated, object{"object": "contact_import", "id": job.id})
}

// runImport leaves it queued for half its time. Then half of the rows land, and the rest at the end.
func (f *Fake) runImport(job *contactImport) {
	fails, half := f.failNextImport, len(job.rows)/2
	f.failNextImport = false
	f.after(f.options.ImportTime/2, func() {
		job.status = "in_progress"
		f.importRows(job, job.rows[:half])
	})
	f.after(f.options.ImportTime, func() {
		job.status, job.completedAt = "failed", f.now()
		if !fails {
			job.status = "completed"
			f.importRows(job, job.rows[half:])
		}
	})
}

// importRows fires no contact.created.
func (f *Fake) importRows(job *contactImport, rows [][2]string) {
	unknowns := f.options.Unknowns
	for _, row := range rows {
		person, outcome := f.byAddress[row[0]], "skipped"
		switch {
		case bareAddress(row[0]) == "" || f.blocked[strings.ToLower(row[0])]:
			person, outcome = nil, "failed"
		case person == nil:
			person, outcome = &contact{email: row[0], firstName: row[1]}, "created"
			f.insert(person)
		case job.upsert:
			outcome = "updated"
			f.update(person, row[1], "", false)
		case !unknowns.SkippedRowsJoin:
			person = nil
		}
		job.counts["total"]++
		job.counts[outcome]++
		for _, segment := range job.segments {
			if person != nil && !unknowns.IgnoreImportSegments {
				f.setMember(person, segment.ID, true)
			}
		}
		if person != nil && !unknowns.IgnoreImportTopics {
			f.choose(person, job.topics...)
		}
	}
}

func (job *contactImport) describe() object {
	read := object{
		"object": "contact_import", "id": job.id, "status": job.status, "created_at": restTime(job.createdAt),
		"completed_at": nil, "counts": job.counts,
	}
	if !job.completedAt.IsZero() {
		read["completed_at"] = restTime(job.completedAt)
	}
	return read
}

func (f *Fake) listImports(c *call) reply {
	var items []object
	for _, job := range f.imports {
		if status := c.URL.Query().Get("status"); status == "" || status == job.status {
			items = append(items, job.describe())
		}
	}
	return listingOf(items).page(c, shortPage)
}

func (f *Fake) getImport(c *call) reply {
	i := slices.IndexFunc(f.imports, func(job *contactImport) bool { return job.id == c.PathValue("part") })
	if i < 0 {
		return notFound("Contact import not found")
	}
	return jsonReply(http.StatusOK, f.imports[i].describe())
}

// getBelowContacts tells apart three routes that a ServeMux cannot.
func (f *Fake) getBelowContacts(c *call) reply {
	switch part := c.PathValue("part"); {
	case c.PathValue("contact") == "imports":
		return f.ifImportsAreOffered(f.getImport)(c)
	case part == "topics":
		return f.withContact(f.listContactTopics)(c)
	case part == "segments":
		return f.withContact(f.listContactSegments)(c)
	}
	return noRoute
}
