// Package yamlfile reads the YAML files that users type, strictly, with errors that name the place.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits far above any real file, below which the parser stays fast.
const (
	maxBytes   = 256 << 10
	maxNesting = 32
	maxAliases = 32
)

// The parser miscounts lines that end in CR, and text pasted from a web page has no-break spaces.
var plainSpace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// Read decodes the file at path into the struct that into points to. Fields that the file does
// not mention keep their values. Unknown and repeated keys are errors. No error quotes a line of
// the file, which may hold a password.
func Read(path string, into any) error {
	data, err := Content(path)
	if err != nil {
		return err
	}
	if err := Decode(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Content reads a file for Decode, and no more of a huge one than Decode needs to refuse it.
func Content(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Decode is Read for a file's content.
func Decode(data []byte, into any) error {
	_, err := DecodeTree(data, into)
	return err
}

// DecodeTree is Decode, and also returns the syntax tree, which is nil for a file with no content.
func DecodeTree(data []byte, into any) (ast.Node, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %d KB", maxBytes>>10)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	if at := bytes.IndexAny(text, "\uFFFD\x00"); at >= 0 {
		return nil, fmt.Errorf("line %d: not UTF-8 text; save the file as UTF-8",
			1+bytes.Count(text[:at], []byte("\n")))
	}
	body, err := parse(plainSpace.Replace(string(text)))
	if err != nil || body == nil {
		return nil, err
	}
	if err := prepare(body); err != nil {
		return nil, err
	}
	if err := decode(body, into); err != nil {
		return nil, locate(body, into, err)
	}
	return body, nil
}

// parse returns the one document in text, or nil if it has none.
func parse(text string) (ast.Node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkLimits(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("line %d: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, err
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.NullType || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, fmt.Errorf("line %d: a second document begins; remove the --- above it", line(doc.Body))
		}
		body = doc.Body
	}
	return body, nil
}

func checkLimits(tokens token.Tokens) error {
	var brackets, dashes, aliases int
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
			if t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
				dashes = 1
			}
		case token.AliasType:
			aliases++
		default:
		}
		if brackets+dashes > maxNesting {
			return fmt.Errorf("line %d: nested more than %d deep", t.Position.Line, maxNesting)
		}
		if aliases > maxAliases {
			return fmt.Errorf("line %d: more than %d aliases", t.Position.Line, maxAliases)
		}
	}
	return nil
}

// prepare closes two gaps in the decoder. It silently drops a whole mapping that has a key which
// is not text, and it respells numbers that are meant as text: 007 as 7. It reads numbers from text.
func prepare(body ast.Node) error {
	for _, node := range ast.Filter(ast.MappingValueType, body) {
		entry := node.(*ast.MappingValueNode)
		if entry.Key.Type() != ast.StringType && !entry.Key.IsMergeKey() {
			return fmt.Errorf("line %d: unknown key %q", line(entry.Key), entry.Key.GetToken().Value)
		}
		entry.Value = asTyped(entry.Value)
	}
	for _, node := range ast.Filter(ast.SequenceType, body) {
		items := node.(*ast.SequenceNode).Values
		for i := range items {
			items[i] = asTyped(items[i])
		}
	}
	return nil
}

func asTyped(node ast.Node) ast.Node {
	if node.Type() != ast.IntegerType && node.Type() != ast.FloatType {
		return node
	}
	return ast.String(node.GetToken())
}

func decode(body ast.Node, into any) error {
	return yaml.NodeToValue(body, into, yaml.Strict(), yaml.CustomUnmarshaler(readBool))
}

// readBool also takes the spellings of YAML 1.1, which Home Assistant's users are used to.
func readBool(into *bool, text []byte) error {
	switch strings.ToLower(strings.Trim(string(text), " \t\n\"'")) {
	case "true", "yes", "on":
		*into = true
	case "false", "no", "off":
		*into = false
	default:
		return errors.New("expected true or false")
	}
	return nil
}

func line(node ast.Node) int { return node.GetToken().Position.Line }
