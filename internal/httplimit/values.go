package httplimit

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/assent-mail/assent/internal/httperror"
)

// MaxValues is the most values in a request's body or query: the items of all its arrays, the members of all its
// objects, or its fields. A limit on bytes is not enough, as a value of two bytes costs hundreds to decode and check.
const MaxValues = 5000

// TooManyValues is the 422 for a body past MaxValues.
func TooManyValues() *httperror.Problem {
	return httperror.InvalidBody(fmt.Sprintf("The body has more than %d values. Send fewer items at a time.", MaxValues))
}

// CheckQuery refuses a query past MaxValues.
func CheckQuery(r *http.Request) error {
	if strings.Count(r.URL.RawQuery, "&") < MaxValues {
		return nil
	}
	return httperror.New(http.StatusUnprocessableEntity, "invalid_query",
		fmt.Sprintf("The query has more than %d values.", MaxValues))
}

// LimitValues returns the request's body, whose Read fails with TooManyValues once it passes MaxValues. It counts
// separators and parses nothing. The parts of a multipart form are bounded by net/http.
func LimitValues(r *http.Request) io.ReadCloser {
	isForm := strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded")
	return &countedBody{ReadCloser: r.Body, isForm: isForm}
}

type countedBody struct {
	io.ReadCloser
	isForm bool
	values int
	// inString and escaped track the position within a JSON string.
	inString, escaped bool
}

func (b *countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	for _, c := range into[:n] {
		switch {
		case b.isForm && c == '&':
			b.values++
		case b.escaped:
			b.escaped = false
		case b.inString:
			b.inString, b.escaped = c != '"', c == '\\'
		case c == '"':
			b.inString = true
		case c == ',' || c == '[' || c == '{':
			b.values++
		}
	}
	if b.values > MaxValues {
		return 0, TooManyValues()
	}
	return n, err
}

// MaxBody is the largest request body, in bytes. The largest real one is a few hundred.
const MaxBody = 64 << 10
