package service

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// These are the operator's way out of a store.DamagedError. An entry is a mark, or the payload of a job.

const jobEntryPrefix = "job "

var errNoSuchEntry = &FieldError{"entry", "No entry that can be repaired has that name."}

// DamagedEntries names the marks that are not JSON. One that is JSON of the wrong shape shows only when it is used.
func (s *Service) DamagedEntries(ctx context.Context) (names []string, err error) {
	marks, err := s.store.MarksUnder(ctx, "")
	for _, mark := range marks {
		if mark.Name != store.HomeMark && !json.Valid([]byte(mark.Value)) {
			names = append(names, mark.Name)
		}
	}
	return names, err
}

// Entry is a mark's value, or in base64 the payload of a job that cannot be opened.
func (s *Service) Entry(ctx context.Context, name string) (string, error) {
	if id, isJob := jobOfEntry(name); isJob {
		job, err := s.store.Job(ctx, id)
		if err := unlessNotFound(err); err != nil {
			return "", err
		} else if !s.isDamagedErasure(job) {
			return "", errNoSuchEntry
		}
		return base64.StdEncoding.EncodeToString(job.Payload), nil
	}
	marks, err := s.store.MarksUnder(ctx, name)
	if err != nil {
		return "", err
	}
	for _, mark := range marks {
		if mark.Name == name && name != store.HomeMark { // that one is not JSON, and is for assent restore to change
			return mark.Value, nil
		}
	}
	return "", errNoSuchEntry
}

// ResetEntry deletes an entry.
func (s *Service) ResetEntry(ctx context.Context, name string) error {
	if _, err := s.Entry(ctx, name); err != nil {
		return err
	}
	if id, isJob := jobOfEntry(name); isJob {
		return s.commits.runAlone(store.Scope{Jobs: []uuid.UUID{id}}, func(st *state) {
			if s.isDamagedErasure(st.Jobs[id]) {
				st.finish(id)
			}
		})
	}
	return s.commits.runAlone(markScope(name), func(st *state) { st.Erase.Marks = []string{name} })
}

// ReplaceEntry stores a value in place of a mark's.
func (s *Service) ReplaceEntry(ctx context.Context, name, value string) error {
	if _, err := s.Entry(ctx, name); err != nil {
		return err
	}
	if _, isJob := jobOfEntry(name); isJob {
		return &FieldError{"value", "A job's payload is sealed, so it can only be reset."}
	}
	if !json.Valid([]byte(value)) {
		return &FieldError{"value", "The value must be JSON. Nothing was changed."}
	}
	return s.commits.runAlone(markScope(name), func(st *state) {
		if mark := st.Marks[name]; mark != nil {
			mark.Value = value
		}
	})
}

func jobOfEntry(name string) (id uuid.UUID, isJob bool) {
	text, prefixed := strings.CutPrefix(name, jobEntryPrefix)
	id, err := uuid.Parse(text)
	return id, prefixed && err == nil
}

// isDamagedErasure picks the one kind of job that stops a command when it is damaged and that cannot be discarded.
func (s *Service) isDamagedErasure(job *store.Job) bool {
	if job == nil || job.Kind != EraseContactJob {
		return false
	}
	_, err := s.openContactErasure(job)
	return err != nil
}
