package gallery

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"facegate/internal/people/access"
	"facegate/internal/privatefile"
	"facegate/internal/yamlfile"
)

// Any run of whole lines is valid YAML with fewer limits, so facegate marks where its own files end.
const (
	firstLine = `# Keep the line "# end": it shows that this file was saved whole.` + "\n"
	lastLine  = "# end\n"
)

// checkWhole refuses a file of rules that may have been cut short or could be read in two ways.
// Leaving a key out lifts a limit, so nothing else may.
func checkWhole(content []byte, body ast.Node) error {
	if bytes.Contains(content, []byte(strings.TrimSpace(firstLine))) &&
		bytes.Count(content, []byte(strings.TrimSpace(lastLine))) < 2 {
		return errors.New(`it is cut off: put back what is missing, and the line "# end" after it`)
	}
	if body == nil || len(ast.Filter(ast.MappingValueType, body)) == 0 {
		return errors.New("it is empty: fill it in (a person without limits has disabled: false)")
	}
	entries := ast.Filter(ast.MappingValueType, body)
	for i, node := range entries {
		entry := node.(*ast.MappingValueNode)
		key := entry.Key.GetToken()
		// A blank id or name sets no limit, and is a sign of a cut only at the end.
		mayBeBlank := (key.Value == "id" || key.Value == "name") && i < len(entries)-1
		if !mayBeBlank && len(ast.Filter(ast.NullType, entry.Value)) > 0 {
			return fmt.Errorf("line %d: %s: the value is missing: fill it in, or remove the line",
				key.Position.Line, key.Value)
		}
		if key.Value != "hours" {
			continue
		}
		for _, list := range ast.Filter(ast.SequenceType, entry.Value) {
			if err := checkCommas(list.(*ast.SequenceNode).Values); err != nil {
				return fmt.Errorf("line %d: hours: %w", key.Position.Line, err)
			}
		}
	}
	return nil
}

// checkCommas finds a span that YAML has split, as it does [mon,thu 20:00-21:00].
func checkCommas(items []ast.Node) error {
	for i := 1; i < len(items); i++ {
		first := items[i-1].GetToken()
		second := items[i].GetToken()
		unquoted := first.Type == token.StringType && second.Type == token.StringType
		if unquoted && first.Position.Line == second.Position.Line && access.MayBeOneSpan(first.Value, second.Value) {
			return fmt.Errorf("the comma between %q and %q is ambiguous, as it ends a span inside [ ]: "+
				"put each span in quotes, with its own days and times", first.Value, second.Value)
		}
	}
	return nil
}

// openEnd matches the endings that may allow more than a longer line would: a span without times, the name of
// a door or a group (door1 of door12), or part of a day.
var openEnd = regexp.MustCompile(`(?m)(^\s*- +(\pL[^'":\r\n]*|\d+)|\d{4}-\d\d-\d)\z`)

// EndsOpen reports whether a file stops, with no line break, where a cut could have widened a rule.
func EndsOpen(content []byte) bool { return openEnd.Match(content) }

// readPlain refuses a pipe or a device, whose reading might never end.
func readPlain(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	return yamlfile.Content(path)
}

func writeWhole(path string, file any) error {
	// Quoting all text keeps a name such as "- x" or "null" from being read back as something else.
	data, err := yaml.MarshalWithOptions(file, yaml.IndentSequence(true),
		yaml.CustomMarshaler(func(text string) ([]byte, error) {
			return []byte("'" + strings.ReplaceAll(text, "'", "''") + "'"), nil
		}))
	if err != nil {
		return err
	}
	if target, err := os.Readlink(path); err == nil {
		slog.Warn("a link is replaced by a file, so its target no longer counts",
			"link", path, "target", target)
	}
	return privatefile.Write(path, slices.Concat([]byte(firstLine), data, []byte(lastLine)))
}
