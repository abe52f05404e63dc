package store

import "slices"

// The providers, named as people know them.
const (
	Resend   = "Resend"
	Listmonk = "listmonk"
)

// The kinds of job for listmonk. A subscriber has at most one of the first three, by the urgency of what is pending.
const (
	ListmonkOptOutJob   JobKind = "listmonk-opt-out"
	ListmonkOptInJob    JobKind = "listmonk-opt-in"
	ListmonkImportedJob JobKind = "listmonk-imported"
	// ListmonkEraseJob deletes an erased person. Its payload names them, sealed.
	ListmonkEraseJob JobKind = "listmonk-erase"
	// ListmonkPollJob asks listmonk what has changed. There is one, and it is never deleted.
	ListmonkPollJob JobKind = "listmonk-poll"
)

// SyncKinds are the kinds of job that write to one provider.
type SyncKinds struct {
	Provider string
	// OptOuts, which include erasures, and OptIns should be done within seconds.
	OptOuts, OptIns []JobKind
	// An import's jobs may take hours.
	ImportedOptOuts, ImportedOptIns []JobKind
}

// The kinds of each provider.
var (
	ResendKinds = SyncKinds{
		Provider: Resend, OptOuts: []JobKind{EraseContactJob, OptOutJob}, OptIns: []JobKind{OptInJob},
		ImportedOptOuts: []JobKind{ImportedOptOutJob}, ImportedOptIns: []JobKind{ImportedJob, BulkJob},
	}
	ListmonkKinds = SyncKinds{
		Provider: Listmonk, OptOuts: []JobKind{ListmonkEraseJob, ListmonkOptOutJob}, OptIns: []JobKind{ListmonkOptInJob},
		ImportedOptIns: []JobKind{ListmonkImportedJob},
	}
)

// Prompt are all but the imported opt-ins.
func (k SyncKinds) Prompt() []JobKind { return slices.Concat(k.OptOuts, k.OptIns, k.ImportedOptOuts) }
