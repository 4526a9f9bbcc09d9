package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"facegate/internal/fixture"
)

func TestTheCommandsFromKeysToARevocation(t *testing.T) {
	s, home := newSite(t, 1), t.TempDir()
	s.dir = filepath.Join(home, "publisher")
	config, modelPath := filepath.Join(home, "facegate.yaml"), filepath.Join(home, "other.model")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "data_dir: .\nbroker: {url: %q, username: fleet, password_file: %q}\n",
		s.broker.URL, s.broker.PasswordFile("fleet")), 0o600))
	run := func(succeeds bool, want string, args ...string) {
		t.Helper()
		output, err := exec.Command(fixture.Binary(t), append(append([]string{"fleet"}, args...), "--config", config)...).CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(output), want) || strings.Contains(string(output), "AGE-SECRET") {
			t.Fatalf("%v: %v, want %q in\n%s", args, err, want, output)
		}
	}
	run(false, "fleet keys create", "status")
	run(true, "Created key", "keys", "create")
	run(true, "key_file:", "keys", "install", filepath.Join(s.dir, DoorKeyFile))
	run(false, "nobody to publish", "publish")

	door := s.door(0, nil)
	must(t, crowd(2, 1).Save(modelPath))
	run(true, "Published. People: 2.", "publish", "--model", modelPath)
	s.publisher = s.newPublisher("fleet")
	s.awaitStatus("the acknowledgement", func(s Status) bool { return s.Acknowledged() == 1 })
	run(true, `"model":"`, "status", "--json")
	door.stop()
	must(t, crowd(1, 1).Save(modelPath))
	run(true, `STILL HONOURS "person 1"`, "publish", "--model", modelPath)
	run(false, "1 of 1 doors may still honour", "status")
	run(true, "", "forget", "d0")
	run(true, "Added key", "keys", "rotate")
	run(true, "is left", "keys", "retire")
	run(true, "0 of 0 doors", "status")
}
