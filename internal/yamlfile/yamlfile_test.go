package yamlfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type camera struct {
	Name  string `yaml:"name"`
	Width int    `yaml:"width"`
}

type settings struct {
	Door    string        `yaml:"door"`
	Open    bool          `yaml:"open"`
	Rate    float64       `yaml:"rate"`
	Wait    time.Duration `yaml:"wait"`
	Main    camera        `yaml:"main"`
	Cameras []camera      `yaml:"cameras"`
	Tags    []string      `yaml:"tags"`
}

var defaults = settings{Door: "front", Wait: time.Second, Main: camera{Name: "main", Width: 640}}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "door: Zoë\nopen: true\nrate: 0.001\nmain:\n  width: 320\ntags: ['007', '1.10']\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := settings{
		Door: "Zoë", Open: true, Rate: 0.001, Wait: defaults.Wait,
		Main: camera{Name: "main", Width: 320}, Tags: []string{"007", "1.10"},
	}
	for name, text := range map[string]string{
		"clean":    clean,
		"BOM":      "\uFEFF" + clean,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(clean, "\n", "\r"),
		"pasted":   strings.ReplaceAll(clean, " ", "\u00a0"),
		"UTF-16":   utf16,
		"markers":  "# note\n---\n" + clean + "...\n",
		"yes":      strings.Replace(clean, "true", "Yes # for now", 1),
		"exponent": strings.Replace(clean, "0.001", "1e-3", 1),
		"unquoted": strings.ReplaceAll(clean, "'", ""),
	} {
		got := defaults
		if err := Decode([]byte(text), &got); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAFileWithNoSettingsKeepsTheDefaults(t *testing.T) {
	for _, text := range []string{"", "\n", "# door: back\n", "---\n", "main:\n  # width: 1\n"} {
		got := defaults
		if err := Decode([]byte(text), &got); err != nil || !cmp.Equal(got, defaults) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"door: a\ndor: b":                        "line 2: dor: unknown key",
		"# a\r\n# b\r\ndor: b\r\n":               "line 3: dor: unknown key",
		"main:\n  name: a\n  widht: 3":           "line 3: main.widht: unknown key",
		"mian:\n  width: 3":                      "line 1: mian: unknown key",
		"cameras:\n  - name: a\n  - width: wide": "line 3: cameras[1].width: expected a whole number",
		"door: a\nwait: 5":                       `line 2: wait: time: missing unit in duration "5"`,
		"open: maybe":                            "line 1: open: expected true or false",
		"rate: 0,5":                              "line 1: rate: expected a number, such as 0.5",
		"tags: a":                                "line 1: tags: expected a list, such as [a, b]",
		"door: [a]":                              "line 1: door: expected text; put it in quotes",
		"door:a":                                 `line 1: expected lines of the form "key: value"`,
		"open: true\n1: x":                       `line 2: unknown key "1"`,
		"door: a\ndoor: b":                       `line 2: mapping key "door" already defined at [1:1]`,
		"door: a\n---\ndoor: b":                  "line 3: a second document begins; remove the --- above it",
		"open: no\ndoor: Zo\xeb":                 "line 2: not UTF-8 text; save the file as UTF-8",
		"tags: " + strings.Repeat("[", 9999):     "line 1: nested more than 32 deep",
		strings.Repeat("- ", 9999):               "line 1: nested more than 32 deep",
		"tags: [" + strings.Repeat("*a, ", 99):   "line 1: more than 32 aliases",
		strings.Repeat("#", maxBytes+1):          "larger than the limit of 256 KB",
	} {
		if err := Decode([]byte(text), new(settings)); err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestReadNamesTheFileAndQuotesNoLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := Read(path, new(settings)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("door: rtsp://me:hunter2@camera\n  open: [\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Read(path, new(settings))
	if err == nil || !strings.HasPrefix(err.Error(), path+": line ") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("door: &a x\nopen: on\nmain: {name: *a}\ncameras:\n  - width: 3\nwait: 5s"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := Decode(data, new(settings)); err != nil && err.Error() == "" {
			t.Error("an error without a message")
		}
	})
}
