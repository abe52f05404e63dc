package store

import (
	"encoding/json"
	"fmt"
)

// DamagedError is a stored value that cannot be decoded. The command that needs
// it fails, so that it is neither overwritten nor taken as empty.
type DamagedError struct {
	// Entry is the name of a key-value entry, or else the kind and ID of a record, as in "attempt 0199…".
	Entry string
}

// Error leaves out the decoder's message, which may quote personal data.
func (e *DamagedError) Error() string {
	return fmt.Sprintf("the stored entry %q cannot be decoded, and was left as it is: see assent repair --help", e.Entry)
}

// IsDamaged reports whether the value is not JSON. JSON of the wrong shape shows only when it is used.
func (e *Entry) IsDamaged() bool { return e.Name != HomeEntry && !json.Valid([]byte(e.Value)) }

// These are the operator's way out of a store.DamagedError. An entry is a mark, or the payload of a job.

// JobEntryPrefix starts the Entry of a DamagedError that is about a job's payload.
const JobEntryPrefix = "job "
