package people

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"facegate/internal/people"
	"facegate/internal/terminal"
)

// confirming calls do, and on a terminal again with confirm set if the user answers its questions with yes.
func (c *Client) confirming(do func(ask, confirm bool) error) error {
	err := do(c.answers != nil, c.confirmed)
	doubt, asked := errors.AsType[people.UnconfirmedError](err)
	if !asked {
		return err
	}
	if c.answers == nil {
		return fmt.Errorf("%w; if that is intended, give --confirm", err)
	}
	for _, question := range doubt.Questions {
		fmt.Fprintln(c.out, terminal.Escape(question))
	}
	if !c.agrees("Go ahead all the same?") {
		return errors.New("nothing was changed")
	}
	return do(true, true)
}

// agrees is false where there is nobody to ask.
func (c *Client) agrees(question string) bool {
	if c.answers == nil {
		return false
	}
	fmt.Fprint(c.out, question, " [y/N] ")
	answer, _ := c.answers.ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// userInput is nil unless somebody sees the output and can type.
func userInput() *bufio.Reader {
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		return bufio.NewReader(os.Stdin)
	}
	return nil
}

func (c *Client) warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(c.out, "warning: %s\n", terminal.Escape(warning))
	}
}
