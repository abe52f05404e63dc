package lists

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// maxLists bounds what every process holds in memory.
const maxLists = 1000

// The refusals of an edit, apart from Problems.
var (
	ErrManagedInFile    = errors.New("this list is in the settings file, and can be changed only there")
	ErrChangedMeanwhile = errors.New("somebody else has saved a change since this one was begun")
)

// Store is the part of the database that this package uses.
type Store interface {
	Subscribers(ctx context.Context, filter store.SubscriberFilter, page store.Page) ([]*consent.Subscriber, error)
}

// Editor changes the lists and the publisher. This process sees a change at once, and the others within seconds.
type Editor struct {
	Catalog *Catalog
	Store   Store
	// Languages and WelcomeTemplates are those that a list may name.
	Languages, WelcomeTemplates []string
}

// Edit is a list's new settings. Its FormVersion may be empty.
type Edit struct {
	Settings Settings
	// Revision, if set, is the one that the edit began from: zero for a new list.
	Revision *int
}

// IsStale reports whether the edit began from another revision than the list has now. The list may be nil.
func (e Edit) IsStale(now *List) bool {
	return e.Revision != nil && *e.Revision != cmp.Or(now, &List{}).Revision
}

// Saved is the outcome of an edit.
type Saved struct {
	List    *List
	Created bool
}

// Save creates or replaces a list. Its error may be Problems, ErrManagedInFile or ErrChangedMeanwhile.
// An edit that changes nothing succeeds whatever its revision, so a repeated request does no harm.
func (e *Editor) Save(ctx context.Context, edit Edit) (result Saved, err error) {
	demoHasReaders, err := e.demoHasReaders(ctx)
	if err != nil {
		return result, err
	}
	err = e.Catalog.change(ctx, txn.Scope{}, func(tx *txn.Tx, saved *stored) (bool, error) {
		before := e.Catalog.File.join(saved)
		list, err := e.check(edit, before)
		if err != nil {
			return false, err
		}
		old := before.Get(list.Key)
		list = e.versioned(tx, edit.Settings, old)
		switch {
		case old != nil && old.Revision > 0 && reflect.DeepEqual(old.Settings, list.Settings):
			result = Saved{List: old}
			return false, nil
		case edit.IsStale(old):
			return false, ErrChangedMeanwhile
		}
		// The first stored list takes the place of the default one, which must not vanish under its readers.
		if e.Catalog.File.showsDemo(saved) && demoHasReaders && list.Key != DemoKey {
			saved.put(demo, false)
		}
		saved.put(list.Settings, false)
		rememberWordings(tx, list)
		result = Saved{List: e.Catalog.File.join(saved).Get(list.Key), Created: old == nil}
		return true, nil
	})
	return result, err
}

// demoHasReaders reads nothing once the default list has been stored or has gone.
func (e *Editor) demoHasReaders(ctx context.Context) (bool, error) {
	if list := e.Catalog.Get(DemoKey); list == nil || !list.IsDemo() {
		return false, nil
	}
	readers, err := e.Store.Subscribers(ctx, store.SubscriberFilter{List: DemoKey}, store.Page{Limit: 1})
	return len(readers) > 0, err
}

// Check returns the list that an edit describes, or what Save would refuse it for. It stores nothing.
func (e *Editor) Check(edit Edit) (*List, error) { return e.check(edit, e.Catalog.Current()) }

func (e *Editor) check(edit Edit, among *Snapshot) (*List, error) {
	settings := edit.Settings
	if strings.TrimSpace(settings.FormVersion) == "" {
		settings.FormVersion = "to be made"
	}
	list, problems := Parse(settings, e.Catalog.File.Locale)
	old := among.Get(list.Key)
	if old != nil && old.InFile {
		return nil, ErrManagedInFile
	}
	if old == nil && len(among.All) >= maxLists {
		problems.add("key", "there are %d lists already; use one that is archived", maxLists)
	}
	if !list.Archived {
		e.checkAvailable(list, &problems)
	}
	problems = append(problems, list.ConflictsWith(among.Synced)...)
	if problems != nil {
		return nil, problems
	}
	return list, nil
}

// checkAvailable refuses a language that no reader could be given, and a welcome that could not be written.
func (e *Editor) checkAvailable(list *List, p *Problems) {
	const noLanguage = "there is no language %q; use one of %s, or add it to the templates folder"
	if list.Locale != "" && !slices.Contains(e.Languages, list.Locale) {
		p.add("locale", noLanguage, list.Locale, strings.Join(e.Languages, ", "))
	}
	for _, tag := range slices.Sorted(maps.Keys(list.Translations)) {
		if !slices.Contains(e.Languages, tag) {
			p.add("translations."+tag, noLanguage, tag, strings.Join(e.Languages, ", "))
		}
	}
	if list.WelcomeTemplate != "" && !slices.Contains(e.WelcomeTemplates, list.WelcomeTemplate) {
		p.add("welcome_template", "there is no such template; use one of %s, or add it to the templates folder",
			strings.Join(e.WelcomeTemplates, ", "))
	}
}

// versioned parses settings that have been checked, and sees to it that a form version never stands for two texts.
//
// Without a version, the list keeps its own while its wording stays the same, and otherwise gets today's date.
// A version that other words have had gets a suffix: an edit that began with a read still carries the old one.
func (e *Editor) versioned(tx *txn.Tx, settings Settings, old *List) *List {
	withVersion := func(version string) *List {
		settings.FormVersion = version
		list, _ := Parse(settings, e.Catalog.File.Locale)
		return list
	}
	base, isTakenBy := strings.TrimSpace(settings.FormVersion), attempt.Wording.ReusesVersionOf
	if old != nil && (base == "" || base == old.FormVersion) {
		if same := withVersion(old.FormVersion); slices.Equal(same.Wordings(), old.Wordings()) {
			return same
		}
	}
	if base == "" {
		base = tx.Now.UTC().Format("2006-01-02")
		isTakenBy = func(w, earlier attempt.Wording) bool {
			return w.List == earlier.List && w.FormVersion == earlier.FormVersion
		}
	}
	known := *txn.Entry[[]attempt.Wording](tx, wordingsEntry)
	isTaken := func(w attempt.Wording) bool {
		return slices.ContainsFunc(known, func(earlier attempt.Wording) bool { return isTakenBy(w, earlier) })
	}
	list := withVersion(base)
	for n := 2; slices.ContainsFunc(list.Wordings(), isTaken); n++ {
		list = withVersion(fmt.Sprintf("%s.%d", base, n))
	}
	return list
}

// SavePublisher replaces the publisher's settings. What the file sets is left as it is stored, for the day that
// the file drops it. The revision, if set, is the one that the edit began from.
// Its error may be Problems or ErrChangedMeanwhile.
func (e *Editor) SavePublisher(ctx context.Context, given Publisher, revision *int) error {
	publisher, problems := ParsePublisher(given)
	if problems != nil {
		return problems
	}
	return e.Catalog.change(ctx, txn.Scope{}, func(_ *txn.Tx, saved *stored) (bool, error) {
		next := publisher.exceptSetBy(e.Catalog.File.Publisher, saved.Publisher)
		switch {
		case reflect.DeepEqual(next, saved.Publisher):
			return false, nil
		case revision != nil && *revision != saved.PublisherRevision:
			return false, ErrChangedMeanwhile
		}
		saved.Publisher = next
		saved.PublisherRevision++
		return true, nil
	})
}
