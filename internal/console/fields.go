package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/transfer"
)

// shownField is one of a reader's extra fields.
type shownField struct{ Label, Text string }

// fieldsOf includes, under its key, a field that the lists no longer have. The subscriber may be nil.
func (s *shell) fieldsOf(subscriber *consent.Subscriber) (shown []shownField) {
	if subscriber == nil {
		return nil
	}
	texts := subscriber.Fields.Map()
	for _, each := range lists.FieldsOf(s.Lists.Current().All) {
		if text, has := texts[each.Key]; has {
			shown = append(shown, shownField{cmp.Or(each.Label, each.Key), text})
			delete(texts, each.Key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		shown = append(shown, shownField{key, texts[key]})
	}
	return shown
}

// FieldChoices asks, for each field of the list that is imported into, which column to keep as it.
func (p *importPage) FieldChoices() (choices []question) {
	into := slices.IndexFunc(p.Lists, func(list *lists.List) bool { return list.Key == p.Into })
	if into < 0 || p.Outcome.survey == nil {
		return nil
	}
	for _, each := range p.Lists[into].Fields {
		role := transfer.FieldRole(each.Key)
		choice := question{
			Question: transfer.Question{Option: transfer.OptionColumn, Text: cmp.Or(each.Label, each.Key)},
			ID:       "field-" + each.Key, Unanswered: "Leave it empty",
		}
		for _, file := range p.Outcome.survey.Files {
			for _, column := range file.Columns {
				answer := transfer.Answer{Value: column.Name + "=" + string(role), Meaning: "The column “" + column.Name + "”"}
				if column.Role == role {
					choice.Given = answer.Value
				}
				if column.Role != transfer.RoleEmail && !slices.Contains(choice.Answers, answer) {
					choice.Answers = append(choice.Answers, answer)
				}
			}
		}
		if len(choice.Answers) > 0 {
			choices = append(choices, choice)
		}
	}
	return choices
}

// DropsColumns reports whether a column is not read, while the list has no field that could keep it.
func (p *importPage) DropsColumns() bool {
	hasUnread := func(file fileReading) bool { return file.Unread != "" }
	return p.Into != ownLists && len(p.FieldChoices()) == 0 && slices.ContainsFunc(p.Outcome.Files, hasUnread)
}
