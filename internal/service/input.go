package service

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
)

// Limits on text, in characters.
const (
	maxText = 255
	maxURL  = 2000
)

// ParseEmail checks the field "email".
func ParseEmail(email string) (address.Address, error) {
	a, err := address.Parse(email)
	if err != nil {
		return a, &FieldError{"email", "That is not an email address: " + err.Error() + "."}
	}
	return a, nil
}

func checkText(field, text string, limit int) error {
	// This also finds U+FFFD, which a JSON decoder puts in place of bytes that are not UTF-8.
	if strings.ContainsRune(text, utf8.RuneError) || strings.ContainsFunc(text, unicode.IsControl) {
		return &FieldError{field, field + " must be one line of UTF-8 text."}
	}
	if utf8.RuneCountInString(text) > limit {
		return &FieldError{field, fmt.Sprintf("%s is longer than %d characters.", field, limit)}
	}
	return nil
}

func checkUserID(userID string) error {
	if userID == "" {
		return &FieldError{"user_id", "user_id is required."}
	}
	return checkText("user_id", userID, maxText)
}

func (s *Service) checkReturnURL(returnURL string) error {
	if returnURL == "" {
		return nil
	}
	u, err := url.Parse(returnURL)
	if err != nil || u.User != nil || !slices.Contains(s.settings.ReturnOrigins, strings.ToLower(u.Scheme+"://"+u.Host)) {
		return &FieldError{"return_url", "return_url must be an absolute URL on a site in allowed_origins."}
	}
	return checkText("return_url", returnURL, maxURL)
}

var addressInText = regexp.MustCompile(`[^\s/?&=<(]+(@|%40)[^\s/?&>)]+\.[^\s/?&>)]+`)

// label is free text as it goes on a record that outlives an erasure.
func label(text string) string {
	if text = strings.TrimSpace(text); !strings.ContainsAny(text, "@%") {
		return text
	}
	return addressInText.ReplaceAllLiteralString(text, "[address]")
}

// cleanCode forgives the spaces and dashes that people type or paste.
func cleanCode(code string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, code)
}
