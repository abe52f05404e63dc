// Package input checks what callers send, and names the field at fault.
package input

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
)

// Limits on text, in characters.
const (
	MaxText = 255
	MaxURL  = 2000
)

// ParseEmail checks the field "email".
func ParseEmail(email string) (address.Address, error) {
	a, err := address.Parse(email)
	if err != nil {
		return a, &FieldError{"email", "That is not an email address: " + err.Error() + "."}
	}
	return a, nil
}

// CheckText refuses anything but one line of UTF-8 within the limit.
func CheckText(field, text string, limit int) error {
	// This also finds U+FFFD, which a JSON decoder puts in place of bytes that are not UTF-8.
	if strings.ContainsRune(text, utf8.RuneError) || strings.ContainsFunc(text, unicode.IsControl) {
		return &FieldError{field, field + " must be one line of UTF-8 text."}
	}
	if utf8.RuneCountInString(text) > limit {
		return &FieldError{field, fmt.Sprintf("%s is longer than %d characters.", field, limit)}
	}
	return nil
}

// CheckUserID checks the field "user_id".
func CheckUserID(userID string) error {
	if userID == "" {
		return &FieldError{"user_id", "user_id is required."}
	}
	return CheckText("user_id", userID, MaxText)
}

var addressInText = regexp.MustCompile(`[^\s/?&=<(]+(@|%40)[^\s/?&>)]+\.[^\s/?&>)]+`)

// Label trims free text and removes any address from it, for a record that outlives an erasure.
func Label(text string) string {
	text = strings.TrimSpace(text)
	if !strings.ContainsAny(text, "@%") {
		return text
	}
	return addressInText.ReplaceAllLiteralString(text, "[address]")
}

// FieldError is input that is malformed, whatever is stored.
type FieldError struct {
	Field   string
	Message string
}

func (e *FieldError) Error() string { return e.Message }

// Invalid returns a *FieldError. The message must not quote the input, because it is shown and logged.
func Invalid(field, message string) error { return &FieldError{field, message} }
