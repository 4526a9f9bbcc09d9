package signature

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
)

const key = "0123456789abcdef0123456789abcdef"

// The signature was computed with sha256sum. Consumers depend on it never changing.
func TestSignKeepsItsFormat(t *testing.T) {
	const object = `{"name":"Zoë"}`
	const want = `{"name":"Zoë","signature":"259ea8df30945f58a1c9955e5d57495bb2642205436cd53b34102c081432fc07"}`
	if got := Key(key).Sign([]byte(object)); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := Key("").Sign([]byte(object)); string(got) != object {
		t.Errorf("without a key: %s", got)
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for content, want := range map[string]Key{
		key: key, key + "\n": key, "\ufeff" + key + "\r\n": key, " " + key + " \n\n": key,
		"": "", key[1:]: "", "{{ " + key + " }}": "", `"` + key + `"`: "", key + "\n" + key: "",
	} {
		check.OK(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := Load(path)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
		if err != nil && (!strings.Contains(err.Error(), path) || strings.Contains(err.Error(), key[1:])) {
			t.Errorf("%q: the error must name the file and not its content: %v", content, err)
		}
	}
	if got, err := Load(""); got != "" || err != nil {
		t.Errorf("no file: %q, %v", got, err)
	}
}
