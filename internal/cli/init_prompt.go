package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/assent-mail/assent/internal/setup"
)

// prompter asks on standard error, and reads one line for each answer.
type prompter struct {
	out   io.Writer
	lines *bufio.Reader
	// terminal is nil if the answers come from a pipe or a file.
	terminal *os.File
}

func newPrompter(process *Process) *prompter {
	p := &prompter{out: process.Stderr, lines: bufio.NewReader(strings.NewReader(""))}
	if process.Stdin != nil {
		p.lines = bufio.NewReader(process.Stdin)
	}
	if file, ok := process.Stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// IsPerson reports whether a wrong answer can be corrected. In a pipe, the next line is another question's.
func (p *prompter) IsPerson() bool { return p.terminal != nil }

func (p *prompter) Ask(ctx context.Context, prompt setup.Prompt) (string, error) {
	if prompt.Problem != nil {
		fmt.Fprintf(p.out, "  %v\n", prompt.Problem)
	}
	text := prompt.Text
	if prompt.Default != "" {
		text += " [" + prompt.Default + "]"
	}
	fmt.Fprint(p.out, text+": ")

	read := func() (string, error) { return p.lines.ReadString('\n') }
	if prompt.Secret && p.IsPerson() {
		descriptor := int(p.terminal.Fd())
		state, err := term.GetState(descriptor)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(descriptor, state) }() // After Ctrl-C, the echo would otherwise stay off.
		read = func() (string, error) {
			typed, err := term.ReadPassword(descriptor)
			return string(typed), err
		}
	}
	line, err := untilStopped(ctx, read)
	if prompt.Secret || !p.IsPerson() || err != nil {
		fmt.Fprintln(p.out)
	}
	if errors.Is(err, io.EOF) && line != "" {
		err = nil
	}
	return strings.TrimSpace(line), err
}

// untilStopped lets Ctrl-C end a read, which the signal does not interrupt.
func untilStopped(ctx context.Context, read func() (string, error)) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", errors.New("stopped")
	}
}
