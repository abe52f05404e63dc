package attempt

import "github.com/google/uuid"

// IsMove reports whether the request is a change of address.
func (r *Request) IsMove() bool { return r.MovedFrom != uuid.Nil }
