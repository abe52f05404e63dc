package httpreq

import (
	"github.com/google/uuid"
)

// ParseID parses a record's ID. For invalid text it returns the zero UUID, which matches no record.
func ParseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}
