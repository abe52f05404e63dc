package sqlstore

import (
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/assent-mail/assent/internal/attempt"
)

// Wordings is a field that is stored as JSON text.
type Wordings []attempt.Wording

// Text returns the JSON, or "" for none.
func (w Wordings) Text() string {
	if len(w) == 0 {
		return ""
	}
	text, _ := json.Marshal(w) // it holds only strings
	return string(text)
}

var errDamagedWordings = errors.New("an attempt's lists are not JSON")

type parsedWordings struct {
	text     string
	wordings Wordings
}

// lastParsed spares most rows their decoding, since nearly all signups have the same words.
var lastParsed atomic.Pointer[parsedWordings]

func (w *Wordings) parse(text string) error {
	last := lastParsed.Load()
	if last == nil || last.text != text {
		last = &parsedWordings{text: text}
		if err := json.Unmarshal([]byte(text), &last.wordings); err != nil {
			return errDamagedWordings
		}
		lastParsed.Store(last)
	}
	*w = slices.Clone(last.wordings)
	return nil
}
