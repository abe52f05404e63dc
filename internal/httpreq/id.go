package httpreq

import (
	"github.com/google/uuid"
)

// ParseID is zero, which names no record, when the text is no ID.
func ParseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}
