package doctor

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestRelaysAndLinesAreCheckedWithoutSwitching(t *testing.T) {
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("the relay got %s", request.URL)
	}))
	defer relay.Close()
	settings := settingsIn(t.TempDir())
	examine := func() []Finding { return checkHardware(t.Context(), settings, daemonAccount(settings)) }
	if findings := examine(); len(findings) > 0 {
		t.Errorf("without hardware: %+v", findings)
	}
	settings.Lock.Relay.URL = relay.URL + "/on?token=hunter2"
	settings.Lock.DoorContact = "NO_SUCH_LINE"
	settings.Light.URL = relay.URL + "/light"
	settings.Light.PasswordFile = filepath.Join(settings.DataDir, "absent")
	findings := examine()
	expect(t, findings, OK, "lock", "can be reached")
	expect(t, findings, Failure, "door contact", "NO_SUCH_LINE")
	expect(t, findings, Failure, "light", "password_file")

	relay.Close()
	findings = append(findings, examine()...)
	expect(t, findings, Failure, "lock", "refused")
	for _, finding := range findings {
		if strings.Contains(finding.Detail, "hunter2") {
			t.Errorf("a secret is shown: %s", finding.Detail)
		}
	}
}
