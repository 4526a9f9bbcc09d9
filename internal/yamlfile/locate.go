package yamlfile

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// locate adds the line and the key's full path to a decoding error. Many errors carry no place,
// such as a bad duration's, so it prunes the document to the first branch that fails by itself.
func locate(body ast.Node, into any, cause error) error {
	fails := func() bool {
		err := decode(body, reflect.New(reflect.TypeOf(into).Elem()).Interface())
		if err != nil {
			cause = err
		}
		return err != nil
	}
	path := ""
	at := body
	for node := body; node != nil; {
		switch parent := node.(type) {
		case *ast.MappingNode:
			node = nil
			if prune(&parent.Values, fails) >= 0 {
				entry := parent.Values[0]
				path += "." + entry.Key.GetToken().Value
				at = entry.Key
				node = entry.Value
			}
		case *ast.SequenceNode:
			node = nil
			if i := prune(&parent.Values, fails); i >= 0 {
				path += fmt.Sprintf("[%d]", i)
				at = parent.Values[0]
				node = at
			}
		default:
			node = nil
		}
	}
	if path == "" {
		return fmt.Errorf("line %d: %s", line(at), describe(cause))
	}
	return fmt.Errorf("line %d: %s: %s", line(at), strings.TrimPrefix(path, "."), describe(cause))
}

// prune keeps only the first child that fails alone, and returns its index.
// It returns -1 if the fault is the parent's own.
func prune[T any](children *[]T, fails func() bool) int {
	all := *children
	*children = nil
	if fails() {
		return -1
	}
	for i := range all {
		*children = all[i : i+1]
		if fails() {
			return i
		}
	}
	return -1
}

// describe words an error for somebody who does not know the Go types behind the file.
func describe(err error) string {
	if _, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		return "unknown key"
	}
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return "expected " + kindOf(mismatch.DstType)
	}
	if shape, ok := errors.AsType[*yaml.UnexpectedNodeTypeError](err); ok {
		if shape.Expected == ast.SequenceType {
			return "expected a list, such as [a, b]"
		}
		return `expected lines of the form "key: value"`
	}
	if other, ok := errors.AsType[yaml.Error](err); ok {
		return other.GetMessage()
	}
	return err.Error()
}

func kindOf(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return "a duration, such as 5s or 2h"
	case zero.CanInt() || zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number, such as 0.5"
	default:
		return "text; put it in quotes"
	}
}
