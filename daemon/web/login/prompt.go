package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Ask reads the page's new password.
func Ask(ctx context.Context, in *os.File, prompts io.Writer) (string, error) {
	return AskFor(ctx, in, prompts, fmt.Sprintf("password (%d characters or more)", MinLength))
}

// AskFor reads a new secret: twice and unseen from a terminal, or else as all of in.
// what names it in the prompt, such as "PIN (4 to 12 digits)".
func AskFor(ctx context.Context, in *os.File, prompts io.Writer, what string) (string, error) {
	state, err := term.GetState(int(in.Fd()))
	if err != nil {
		decoded := transform.NewReader(io.LimitReader(in, 16*MaxLength), unicode.BOMOverride(transform.Nop))
		text, err := io.ReadAll(decoded)
		return string(text), err
	}
	defer func() { _ = term.Restore(int(in.Fd()), state) }() // Ctrl-C must not leave the echo off
	var secret string
	answered := make(chan error, 1)
	go func() {
		var err error
		secret, err = askTwice(int(in.Fd()), prompts, what)
		answered <- err
	}()
	select {
	case err := <-answered:
		return secret, err
	case <-ctx.Done():
		return "", errors.New("nothing was changed")
	}
}

func askTwice(terminal int, prompts io.Writer, what string) (string, error) {
	var answers []string
	for _, prompt := range []string{"New " + what + ": ", "Once more: "} {
		fmt.Fprint(prompts, prompt)
		answer, err := term.ReadPassword(terminal)
		fmt.Fprintln(prompts)
		if err != nil {
			return "", err
		}
		answers = append(answers, string(answer))
	}
	if answers[0] != answers[1] {
		return "", errors.New("the two differ, so nothing was changed")
	}
	return answers[0], nil
}
