// Package automation lets tests run the sample unlock automation without Home
// Assistant: it follows the steps of the shipped file, and has Jinja, Home
// Assistant's template engine, render its templates.
package automation

import (
	_ "embed" // for render.py
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"facegate/internal/testkit/fixture"
)

// Debian's python3-jinja2 installs for this interpreter, which PATH may not lead to.
const python = "/usr/bin/python3"

//go:embed render.py
var renderer string

type step struct {
	Condition     string
	ValueTemplate string `yaml:"value_template"`
	Action        string
	Target        struct {
		EntityID string `yaml:"entity_id"`
	}
	Data struct{ Value string }
}

// Lock is a door lock behind the sample automation.
type Lock struct {
	Topic string // what the automation listens to

	t        testing.TB
	steps    []step
	maxText  map[string]int
	states   map[string]string
	requests *json.Encoder
	answers  *json.Decoder
}

// Start reads the sample automation.
func Start(t testing.TB) *Lock {
	t.Helper()
	l := &Lock{t: t, states: map[string]string{}, maxText: map[string]int{}}
	l.load(fixture.Root(t, "contrib", "home-assistant", "facegate.yaml"))
	if err := exec.Command(python, "-c", "import jinja2").Run(); err != nil {
		fixture.Missing(t, "Debian's python3-jinja2", err)
	}
	command := exec.Command(python, "-c", renderer)
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	l.check(err)
	output, err := command.StdoutPipe()
	l.check(err)
	l.check(command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	l.requests, l.answers = json.NewEncoder(input), json.NewDecoder(output)
	return l
}

func (l *Lock) load(path string) {
	content, err := os.ReadFile(path)
	l.check(err)
	var file struct {
		InputText  map[string]struct{ Max int } `yaml:"input_text"`
		Automation []struct {
			Mode                string
			Triggers            []struct{ Trigger, Topic string }
			Conditions, Actions []step
		}
	}
	l.check(yaml.Unmarshal(content, &file))
	sample := file.Automation[0]
	if sample.Mode != "queued" || len(sample.Triggers) != 1 || sample.Triggers[0].Trigger != "mqtt" {
		l.t.Fatal("the sample automation must be queued, with an MQTT topic as its only trigger")
	}
	l.Topic, l.steps = sample.Triggers[0].Topic, slices.Concat(sample.Conditions, sample.Actions)
	for name, helper := range file.InputText {
		l.maxText["input_text."+name] = helper.Max
	}
}

// Opens reports whether a message that arrives at the given time unlocks the door.
func (l *Lock) Opens(payload []byte, at time.Time) (unlocked bool) {
	l.t.Helper()
	for _, s := range l.steps {
		text, rendered := l.render(s.ValueTemplate+s.Data.Value, payload, at)
		switch {
		case !rendered, s.Condition == "template" && !strings.EqualFold(text, "true"):
			return unlocked
		case s.Condition == "template":
		case s.Action == "input_text.set_value":
			if len(text) <= l.maxText[s.Target.EntityID] { // Home Assistant ignores a longer one
				l.states[s.Target.EntityID] = text
			}
		case s.Action == "lock.unlock":
			unlocked = true
		default:
			l.t.Fatalf("cannot follow the step %+v", s)
		}
	}
	return unlocked
}

func (l *Lock) render(template string, payload []byte, at time.Time) (text string, ok bool) {
	l.check(l.requests.Encode(map[string]any{
		"template": template, "payload": string(payload), "states": l.states, "now": float64(at.UnixMicro()) / 1e6,
	}))
	var answer struct{ Text, Error string }
	l.check(l.answers.Decode(&answer))
	return strings.TrimSpace(answer.Text), answer.Error == ""
}

func (l *Lock) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}
