package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Prompt is one question to the operator.
type Prompt struct {
	Text, Default string
	Secret        bool
	// Problem is what was wrong with the previous answer to it.
	Problem error
}

// Asker reaches the operator. Ask returns io.EOF if there are no more answers.
type Asker interface {
	Ask(ctx context.Context, prompt Prompt) (string, error)
	// IsPerson reports whether a question can be asked again, or asked without having been expected.
	IsPerson() bool
}

// question is one setting, and the ways to learn it.
type question struct {
	// Prompt has no Text if the question is only a flag.
	Prompt
	flag string
	// given is the flag's value, and current the one in use.
	given, current string
	optional       bool
	// parse checks an answer, and returns its usual spelling.
	parse func(string) (string, error)
}

// interview settles questions one by one. After the first error it does nothing more.
type interview struct {
	asker Asker
	// prompts is false if the flags and the settings have all that is required.
	prompts   bool
	overwrite bool
	err       error
}

// settle returns the answer, or the value in use if that is to stay.
func (i *interview) settle(ctx context.Context, q question) string {
	if i.err != nil || q.given == "" && q.current != "" {
		return q.current
	}
	value, err := i.answer(ctx, q)
	switch {
	case err != nil:
		i.err = fmt.Errorf("--%s %w", q.flag, err)
	case q.current == "" || value == q.current:
		return value
	case i.mayReplace(ctx, "--"+q.flag+" differs from what is set. Replace it?"):
		return value
	case !i.asker.IsPerson():
		i.err = fmt.Errorf("--%s differs from what is set; leave it out to keep that, or add --overwrite", q.flag)
	}
	return q.current
}

func (i *interview) answer(ctx context.Context, q question) (string, error) {
	for asks := q.given == "" && q.Text != "" && i.prompts; ; {
		text := strings.TrimSpace(q.given)
		var err error
		if asks {
			text, err = i.asker.Ask(ctx, q.Prompt)
		}
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return "", fmt.Errorf("was not answered: %w", err)
		}
		text, q.Problem = q.read(cmp.Or(text, q.Default))
		if q.Problem == nil || !asks || ended || !i.asker.IsPerson() {
			return text, q.Problem
		}
		q.Problem = fmt.Errorf("the answer %w", q.Problem)
	}
}

func (q question) read(text string) (string, error) {
	switch {
	case text != "":
		return q.parse(text)
	case q.optional:
		return "", nil
	}
	return "", errors.New("is required")
}

// mayReplace is true with --overwrite, or if a person says yes.
func (i *interview) mayReplace(ctx context.Context, text string) bool {
	if i.overwrite || !i.asker.IsPerson() {
		return i.overwrite
	}
	answer, err := i.asker.Ask(ctx, Prompt{Text: text, Default: "no"})
	if err != nil {
		i.err = err
	}
	return strings.HasPrefix(strings.ToLower(answer), "y")
}
