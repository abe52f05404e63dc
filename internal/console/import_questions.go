package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/transfer"
)

// importQuestions are the form's fields for all that the operator can say of the files.
type importQuestions struct {
	// Asked are the open questions and those that were answered. Columns has a field for every other column.
	Asked, Columns []question
}

// question is a field, and the words for leaving it empty.
type question struct {
	transfer.Question
	ID, Unanswered string
}

func questionsIn(survey *transfer.Survey) (fields importQuestions) {
	// An answer is for all columns of its name, so each name gets one field.
	hasField := map[string]bool{}
	for _, q := range survey.Questions {
		field := question{Question: *q, Unanswered: "Choose…"}
		field.Why = inFormWords.Replace(q.Why)
		if q.Optional {
			field.Unanswered = "Keep them out"
		}
		if q.Option == transfer.OptionColumn {
			hasField[strings.ToLower(q.Subject)] = true
		}
		fields.Asked = append(fields.Asked, field)
	}
	var answered []question
	for _, file := range survey.Files {
		for _, column := range file.Columns {
			name := strings.ToLower(column.Name)
			switch {
			case column.Role.FieldKey() != "": // FieldChoices asks about it.
				continue
			case hasField[name]:
			case column.Given:
				answered = append(answered, fieldFor(file, column))
			case len(column.Samples) > 0:
				fields.Columns = append(fields.Columns, fieldFor(file, column))
			default:
				continue
			}
			hasField[name] = true
		}
	}
	fields.Asked = slices.Concat(answered, fields.Asked)
	for i := range fields.Asked {
		fields.Asked[i].ID = fmt.Sprint("question-", i)
	}
	for i := range fields.Columns {
		fields.Columns[i].ID = fmt.Sprint("column-", i)
	}
	return fields
}

func fieldFor(file *transfer.FileSurvey, column transfer.Column) question {
	field := question{
		Question: transfer.Question{
			Option: transfer.OptionColumn, File: file.Name, Samples: column.Samples,
			Text: "What is in the column “" + column.Name + "”?",
		},
		Unanswered: "Read as " + cmp.Or(roleNames[column.Role], "nothing that matters"),
	}
	if column.Given {
		field.Given, field.Unanswered = column.Name+"="+string(column.Role), "Let Assent work it out"
	}
	for _, role := range transfer.Roles {
		field.Answers = append(field.Answers, transfer.Answer{
			Value: column.Name + "=" + string(role), Meaning: transfer.RoleMeanings[role],
		})
	}
	return field
}

// Answers are those that the request gave, by their fields. The state for all files has a field of its own.
func (p *importPage) Answers() map[string][]string {
	ofOneFile := slices.DeleteFunc(slices.Clone(p.Status), func(status string) bool { return !strings.Contains(status, "=") })
	return map[string][]string{
		transfer.OptionStatus: ofOneFile, transfer.OptionMap: p.Map, transfer.OptionColumn: p.Columns,
		transfer.OptionEncoding: {p.Encoding}, transfer.OptionDateOrder: {string(p.DateOrder)},
	}
}
