package main

import (
	"errors"
	"html"
	"net/url"
	"regexp"
	"strings"
)

var attributePattern = regexp.MustCompile(`([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)

// firstForm returns the action and hidden inputs of a page's first POST form.
// It reads generated HTML with lower-case tags: a full parser costs too much CPU.
func firstForm(page string) (action string, fields url.Values, err error) {
	for _, form := range strings.Split(page, "<form")[1:] {
		tag := attributes(form)
		if !strings.EqualFold(tag["method"], "post") {
			continue
		}
		form, _, _ = strings.Cut(form, "</form")
		fields = url.Values{}
		for _, input := range strings.Split(form, "<input")[1:] {
			if field := attributes(input); field["type"] == "hidden" {
				fields.Add(field["name"], field["value"])
			}
		}
		return tag["action"], fields, nil
	}
	return "", nil, errors.New("the page has no POST form")
}

func attributes(tag string) map[string]string {
	tag, _, _ = strings.Cut(tag, ">")
	values := map[string]string{}
	for _, match := range attributePattern.FindAllStringSubmatch(tag, -1) {
		values[strings.ToLower(match[1])] = html.UnescapeString(match[2] + match[3] + match[4])
	}
	return values
}

// cookieJar holds one visitor's cookies. It ignores Secure, Domain and Path, so
// that a server configured with an https origin can be driven over plain HTTP.
type cookieJar map[string]string

func (j cookieJar) keep(r reply) {
	for _, cookie := range r.Cookies() {
		if cookie.MaxAge < 0 {
			delete(j, cookie.Name)
		} else {
			j[cookie.Name] = cookie.Value
		}
	}
}

func (j cookieJar) header() string {
	var pairs []string
	for name, value := range j {
		pairs = append(pairs, name+"="+value)
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}
