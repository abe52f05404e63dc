// Package reference draws the OpenAPI file as one page, which has no script and loads nothing.
package reference

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/api/openapi"
	"github.com/assent-mail/assent/internal/httperror"
)

var (
	//go:embed page.html
	pageFile string
	//go:embed page.css
	style string
)

// ContentPolicy allows the page its own style, and nothing else.
func ContentPolicy() string {
	sum := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

type page struct {
	*openapi.Document
	// objects are the schemas that the page links to.
	objects map[string]bool
}

type operation struct {
	*huma.Operation
	Scopes           []access.Scope
	Parameters, Body []field
	// Takes is the body's type, where that is not a plain object.
	Takes   []term
	Answers []answer
	Errors  []httperror.Code
	Request string
}

type answer struct {
	Status, Description string
	Type                []term
	Headers             []field
	Example             string
}

type object struct {
	Name, Description string
	Fields            []field
	OneOf             []term
}

// Render returns the page.
func Render(document *openapi.Document) ([]byte, error) {
	p := &page{document, map[string]bool{"Problem": true}}
	byTag := map[string][]operation{}
	for _, each := range document.Operations {
		byTag[each.Tags[0]] = append(byTag[each.Tags[0]], p.operation(each))
	}
	layout, err := template.New("").Funcs(template.FuncMap{"prose": prose, "inline": inline, "lower": strings.ToLower}).
		Parse(pageFile)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, map[string]any{
		"Info": document.Info, "Origin": document.Servers[0].URL, "Tags": document.Tags, "Operations": byTag,
		"Objects": p.linkedObjects(), "Codes": httperror.Codes, "Scopes": access.Scopes, "Style": template.CSS(style),
	})
	return out.Bytes(), err
}

func (p *page) operation(o *huma.Operation) operation {
	shown := operation{Operation: o, Scopes: openapi.Scopes(o), Request: requestExample(p.Servers[0].URL, o)}
	for _, parameter := range o.Parameters {
		shown.Parameters = append(shown.Parameters, p.parameter(parameter.Name, parameter))
	}
	if _, body := bodyOf(o); body != nil && body.Schema != nil {
		shown.Body = p.fields(p.resolve(body.Schema))
		if shown.Body == nil {
			shown.Takes = p.typeOf(body.Schema)
		}
	}
	for _, status := range slices.Sorted(maps.Keys(o.Responses)) {
		if status < "400" {
			shown.Answers = append(shown.Answers, p.answer(status, o.Responses[status]))
		}
	}
	shown.Errors = slices.DeleteFunc(p.Codes(o), func(code httperror.Code) bool { return openapi.IsGeneral(code.Name) })
	return shown
}

func (p *page) answer(status string, response *huma.Response) answer {
	shown := answer{Status: status, Description: response.Description}
	for _, name := range slices.Sorted(maps.Keys(response.Headers)) {
		if header := response.Headers[name]; header.Description != "" {
			shown.Headers = append(shown.Headers, p.parameter(name, header))
		}
	}
	for _, mediaType := range slices.Sorted(maps.Keys(response.Content)) {
		media := response.Content[mediaType]
		if len(shown.Type) > 0 {
			shown.Type = append(shown.Type, term{Text: " or "})
		}
		if mediaType == "application/json" {
			shown.Type = append(shown.Type, p.typeOf(media.Schema)...)
		} else {
			shown.Type = append(shown.Type, term{Text: mediaType})
		}
		shown.Example += indented(media.Example)
	}
	return shown
}

// linkedObjects follows links between schemas until it finds no new one.
func (p *page) linkedObjects() (objects []object) {
	for len(objects) < len(p.objects) {
		objects = nil
		for _, name := range slices.Sorted(maps.Keys(p.objects)) {
			schema := p.Components.Schemas.Map()[name]
			shown := object{Name: name, Description: schema.Description, Fields: p.fields(schema)}
			if len(schema.OneOf) > 0 {
				shown.OneOf = p.typeOf(schema)
			}
			objects = append(objects, shown)
		}
	}
	return objects
}

// prose renders the small part of Markdown that the descriptions use.
func prose(text string) (out template.HTML) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if paragraph != "" {
			out += "<p>" + inline(paragraph) + "</p>"
		}
	}
	return out
}

func inline(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(text), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}
