package reference

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// bodyOf is the first of the media types that an operation takes.
func bodyOf(o *huma.Operation) (mediaType string, media *huma.MediaType) {
	if o.RequestBody == nil {
		return "", nil
	}
	mediaType = slices.Min(slices.Collect(maps.Keys(o.RequestBody.Content)))
	return mediaType, o.RequestBody.Content[mediaType]
}

// requestExample is a curl command, or for a webhook what arrives.
func requestExample(origin string, o *huma.Operation) string {
	path, query, headers := o.Path, url.Values{}, []string{}
	for _, parameter := range o.Parameters {
		switch value := fmt.Sprint(parameter.Example); {
		case parameter.Example == nil:
		case parameter.In == "path":
			path = strings.Replace(path, "{"+parameter.Name+"}", value, 1)
		case parameter.In == "query":
			query.Set(parameter.Name, value)
		default:
			headers = append(headers, parameter.Name+": "+value)
		}
	}
	mediaType, body := bodyOf(o)
	if o.Path == "" {
		return strings.Join(headers, "\n") + "\n\n" + indented(body.Example)
	}
	lines := []string{"curl " + quote(strings.TrimSuffix(origin+path+"?"+query.Encode(), "?"))}
	if o.Method != http.MethodGet && body == nil {
		lines = append(lines, "-X "+o.Method)
	}
	if len(o.Security) > 0 {
		lines = append(lines, `-H "Authorization: Bearer $ASSENT_API_KEY"`)
	}
	for _, header := range headers {
		lines = append(lines, "-H "+quote(header))
	}
	if body != nil {
		lines = append(lines, bodyArguments(mediaType, body.Example)...)
	}
	return strings.Join(lines, " \\\n  ")
}

func bodyArguments(mediaType string, example any) (lines []string) {
	object, isObject := example.(json.RawMessage)
	switch {
	case !isObject:
		return []string{"-H " + quote("Content-Type: "+mediaType), "--data-binary " + quote(indented(example))}
	case mediaType == "application/json":
		return []string{"--json " + quote(strings.ReplaceAll(indented(object), "\n", "\n  "))}
	}
	var fields map[string]string
	_ = json.Unmarshal(object, &fields) // a form has only text
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, "-d "+quote(name+"="+url.QueryEscape(fields[name])))
	}
	return lines
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func indented(example any) string {
	var text bytes.Buffer
	if object, isObject := example.(json.RawMessage); isObject && json.Indent(&text, object, "", "  ") == nil {
		return text.String()
	}
	plain, _ := example.(string)
	return plain
}
