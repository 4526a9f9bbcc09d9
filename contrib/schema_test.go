package contrib

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"facegate/daemon/publish"
	"facegate/internal/event"
)

func schemaCheck(t *testing.T) func(payload []byte) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("event.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(payload []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
		if err != nil {
			return err
		}
		return schema.Validate(value)
	}
}

func TestWhateverIsEmittedFitsTheSchema(t *testing.T) {
	check := schemaCheck(t)
	var printed bytes.Buffer
	exit := publish.New(publish.Options{Door: "front", Stdout: &printed})
	defer exit.Close()
	people := rapid.Custom(func(t *rapid.T) event.Person {
		return event.Person{ID: "p1", Name: rapid.StringN(1, -1, -1).Draw(t, "name")}
	})
	events := rapid.Custom(func(t *rapid.T) event.Event {
		return event.Event{
			Visit: "v1", Camera: "main", Frames: rapid.IntRange(0, 99).Draw(t, "frames"),
			Type:     rapid.SampledFrom([]event.Type{event.Known, event.Unknown, event.Spoof}).Draw(t, "type"),
			Person:   rapid.Ptr(people, true).Draw(t, "person"),
			Granted:  rapid.Bool().Draw(t, "granted"),
			Reason:   rapid.SampledFrom([]string{"", event.ReasonBlurred, event.ReasonOutOfHours}).Draw(t, "reason"),
			Liveness: rapid.SampledFrom([]string{"", event.LivenessLive, event.LivenessSpoof}).Draw(t, "liveness"),
			Score:    rapid.OneOf(rapid.Float64(), rapid.Just(math.NaN()), rapid.Just(math.Inf(-1))).Draw(t, "score"),
		}
	})
	const count = 500
	for seed := range count {
		exit.Emit(events.Example(seed), nil)
	}
	if err := exit.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	if lines := bytes.Count(printed.Bytes(), []byte("\n")); lines != count {
		t.Fatalf("printed %d lines for %d events", lines, count)
	}
	for line := range bytes.Lines(printed.Bytes()) {
		if err := check(line); err != nil {
			t.Fatalf("%s%v", line, err)
		}
	}
}

func TestSchemaRefusesContradictions(t *testing.T) {
	check := schemaCheck(t)
	sound := string(encode(t, grant()))
	if err := check([]byte(sound)); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][2]string{
		{`"known"`, `"unknown"`},
		{`{"id":"p1","name":"Zoë"}`, `null`},
		{`"granted":true`, `"granted":false`},
		{`"granted":true`, `"granted":true,"reason":"disabled"`},
		{`"live"`, `"spoof"`},
		{`"expires"`, `"until"`},
		{`12:00:05.000Z`, `12:00:05`},
	} {
		if check([]byte(strings.Replace(sound, edit[0], edit[1], 1))) == nil {
			t.Errorf("accepted %s in place of %s", edit[1], edit[0])
		}
	}
}
