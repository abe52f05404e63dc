package lists

import (
	"slices"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// The default list, which exists until the file or the console names one.
const (
	DemoKey         = "weekly"
	DemoConsentText = "Send me The Weekly by email. I can leave at any time."
	DemoVersion     = "demo"
)

var demo = Settings{
	Key: DemoKey, Name: "The Weekly", ConsentText: DemoConsentText, FormVersion: DemoVersion, PolicyVersion: DemoVersion,
}

// File is what the settings file says. It wins over what is stored.
type File struct {
	Lists []*List
	// NamesLists is false if the file has no lists, and not even lists = [].
	NamesLists bool
	// Publisher has only what the file sets.
	Publisher Publisher
	// Locale is the site's language, for a reader who asks for none that is available.
	Locale string
}

// stored is the value of store.ListsEntry.
type stored struct {
	// Stamp is new after each change. A counter would repeat itself after a restore.
	Stamp             string       `json:"stamp"`
	Lists             []storedList `json:"lists"`
	Publisher         Publisher    `json:"publisher"`
	PublisherRevision int          `json:"publisher_revision"`
}

type storedList struct {
	Settings
	Revision int `json:"revision"`
	// FromFile marks the copy of a list in the file. It lives on as an archived list if the file drops it.
	FromFile bool `json:"from_file,omitempty"`
}

// Snapshot is the lists and their publisher at one moment. It never changes, so it needs no lock.
type Snapshot struct {
	// All has the file's lists in its order, and then the others in the order in which they were made.
	All []*List
	// Active are those that are not archived.
	Active []*List
	// Synced are those that a provider is kept in step with. That includes archived lists, whose readers can
	// still leave, but not those that were removed from the file: their topics may belong to others by now.
	Synced []*List

	Publisher         Publisher
	PublisherRevision int

	byKey map[string]*List
	stamp string
}

// Snapshot joins the file to the value of store.ListsEntry, which may be empty. It is for a process without a Catalog.
func (f File) Snapshot(entry string) (*Snapshot, error) {
	var saved stored
	if entry == "" {
		return f.join(&saved), nil
	}
	if err := txn.DecodeEntry(&store.Entry{Name: store.ListsEntry, Value: entry}, &saved); err != nil {
		return f.join(&stored{}), err
	}
	return f.join(&saved), nil
}

func (f File) join(saved *stored) *Snapshot {
	s := &Snapshot{
		Publisher:         f.Publisher.Over(saved.Publisher).Over(Publisher{Name: DefaultName}),
		PublisherRevision: saved.PublisherRevision, byKey: map[string]*List{}, stamp: saved.Stamp,
	}
	for _, list := range f.Lists {
		inFile := *list
		inFile.InFile = true
		s.add(&inFile, list.IsSynced())
	}
	if f.showsDemo(saved) {
		list, _ := Parse(demo, f.Locale)
		s.add(list, false)
	}
	for _, kept := range saved.Lists {
		if s.Get(kept.Key) != nil {
			continue
		}
		// It was checked when it was saved, and must open even if the rules have become stricter since.
		list, _ := Parse(kept.Settings, f.Locale)
		list.Revision, list.Archived = kept.Revision, kept.Archived || kept.FromFile
		s.add(list, list.IsSynced() && !kept.FromFile)
	}
	return s
}

func (f File) showsDemo(saved *stored) bool {
	return !f.NamesLists && !slices.ContainsFunc(saved.Lists, func(list storedList) bool { return !list.FromFile })
}

func (s *Snapshot) add(list *List, synced bool) {
	s.All, s.byKey[list.Key] = append(s.All, list), list
	if !list.Archived {
		s.Active = append(s.Active, list)
	}
	if synced {
		s.Synced = append(s.Synced, list)
	}
}

// Get returns the list with a key, archived or not, or nil.
func (s *Snapshot) Get(key string) *List { return s.byKey[key] }

// GetActive is nil for an archived list too.
func (s *Snapshot) GetActive(key string) *List {
	if list := s.Get(key); list != nil && !list.Archived {
		return list
	}
	return nil
}

// SyncsToResend reports whether any list is kept in step at Resend.
func (s *Snapshot) SyncsToResend() bool { return slices.ContainsFunc(s.Synced, (*List).SyncsToResend) }
