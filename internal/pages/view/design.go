package view

import (
	"fmt"
	"html"
	"html/template"
	"text/template/parse"

	"github.com/assent-mail/assent/internal/locale"
)

// design prepares the templates of one page in one language.
type design struct {
	language *locale.Language
	// constants are the functions whose answers never change, by name.
	constants map[string]string
}

func (r *Renderer) parse(page string, language *locale.Language) (*template.Template, error) {
	base := r.site.Base
	d := design{language, map[string]string{
		"base": base, "language": language.Tag(),
		"stylesheet": base + r.assets.path(stylesheetName), "icon": base + r.assets.path(iconName),
		"script": base + r.assets.path("form.js"),
	}}
	functions := template.FuncMap{"t": language.HTML, "date": language.Date, "strong": strong}
	for name, value := range d.constants {
		functions[name] = func() string { return value }
	}
	set := template.New("").Funcs(functions)
	for _, file := range r.files.sourcesOf(page) {
		if _, err := set.New(file.Name).Parse(file.Text); err != nil {
			return nil, err
		}
	}
	for _, part := range set.Templates() {
		if part.Tree == nil {
			continue
		}
		if err := d.inlineConstants(part.Tree, part.Tree.Root); err != nil {
			return nil, err
		}
	}
	return set.Lookup(layoutFile), nil
}

func strong(text string) template.HTML {
	return template.HTML("<strong>" + html.EscapeString(text) + "</strong>")
}

// inlineConstants replaces each template action whose output is constant with text. Most of a page's actions are
// constant, and each would cost several calls by reflection in every response.
func (d design) inlineConstants(tree *parse.Tree, list *parse.ListNode) error {
	if list == nil {
		return nil
	}
	for i, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		case *parse.ActionNode:
			text, isConstant, err := d.constant(node.Pipe)
			if err != nil {
				place, _ := tree.ErrorContext(node)
				return fmt.Errorf("template: %s: %w", place, err)
			}
			if isConstant {
				list.Nodes[i] = &parse.TextNode{NodeType: parse.NodeText, Pos: node.Pos, Text: []byte(text)}
			}
		}
		for _, inner := range []*parse.ListNode{branch.List, branch.ElseList} {
			if err := d.inlineConstants(tree, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// constant returns the escaped value of a constant, or of a message whose arguments are all literal.
func (d design) constant(pipe *parse.PipeNode) (text string, isConstant bool, err error) {
	call := pipe.Cmds[0].Args
	function, isCall := call[0].(*parse.IdentifierNode)
	if !isCall || len(pipe.Decl) > 0 || len(pipe.Cmds) > 1 {
		return "", false, nil
	}
	if function.Ident != "t" || len(call) == 1 {
		text, isConstant = d.constants[function.Ident]
		return html.EscapeString(text), isConstant && len(call) == 1, nil
	}
	var arguments []any
	for _, node := range call[1:] {
		literal, isLiteral := node.(*parse.StringNode)
		if !isLiteral {
			return "", false, nil
		}
		arguments = append(arguments, literal.Text)
	}
	message, err := d.language.HTML(fmt.Sprint(arguments[0]), arguments[1:]...)
	return string(message), true, err
}
