package broker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/daemon/broker"
	"facegate/internal/secret"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/mosquitto"
)

func TestURLsAsPeopleTypeThem(t *testing.T) {
	for _, url := range []string{
		"", "broker.local", "broker:1883", " mqtt://broker/ ", "tcp://[::1]:1883", "MQTTS://broker",
		"ssl://u:p%2Fw@broker", "mqtt://u:p@w0rd@broker",
	} {
		if err := (broker.Config{URL: url}).Validate(); err != nil {
			t.Errorf("%q: %v", url, err)
		}
	}
}

func TestBadSettingsNameTheCauseAndNotThePassword(t *testing.T) {
	for _, c := range []struct {
		config broker.Config
		want   string
	}{
		{broker.Config{URL: "http://u:hunter2@broker"}, "must start with mqtt://"},
		{broker.Config{URL: "mqtt://"}, "must look like"},
		{broker.Config{URL: "mqtt://u:hunter2#x@broker"}, "goes in password_file"},
		{broker.Config{URL: "mqtt://u:123/hunter2@broker"}, "goes in password_file"},
		{broker.Config{URL: "mqtt://u:123?hunter2@broker"}, "goes in password_file"},
		{broker.Config{URL: "mqtt://u:hunter2%@broker"}, "goes in password_file"},
		{broker.Config{URL: "mqtt://broker:99999"}, "from 1 to 65535"},
		{broker.Config{URL: "mqtt://broker", CAFile: "ca.crt"}, "need a url that starts with mqtts://"},
		{broker.Config{URL: "mqtts://broker", CertFile: "door.crt"}, "must be given together"},
		{broker.Config{URL: "mqtt://a@broker", Username: "b"}, "username differs"},
		{broker.Config{URL: "mqtt://a:hunter2@broker", PasswordFile: "p"}, "give it once"},
		{broker.Config{URL: "mqtt://broker", PasswordFile: "p"}, "needs a username"},
		{broker.Config{URL: "mqtt://a@broker", PasswordFile: "absent"}, "password_file: open absent"},
		{broker.Config{URL: "mqtts://broker", CAFile: "config_test.go"}, "no certificate in PEM format"},
	} {
		client, err := broker.Connect(t.Context(), c.config, "front")
		if err == nil {
			client.Close()
			t.Errorf("%+v was accepted", c.config)
		} else if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %q, want %q", c.config, err, c.want)
		}
	}
}

// expect connects, and wants success, or else a failure with the given advice.
func expect(t *testing.T, config broker.Config, advice string) {
	t.Helper()
	err := broker.Check(t.Context(), config)
	if (err == nil) != (advice == "") {
		t.Errorf("%+v: error %v, want advice %q", config, err, advice)
	} else if err != nil && !strings.Contains(broker.Advice(err), advice) {
		t.Errorf("%+v: %v: advice %q, want %q", config, err, broker.Advice(err), advice)
	}
}

func TestPasswords(t *testing.T) {
	server := mosquitto.Start(t, mosquitto.Users("front", "back"))
	expect(t, broker.Config{URL: server.URL, Username: "front", PasswordFile: server.PasswordFile("front")}, "")
	wrongPassword := broker.Config{URL: server.URL, Username: "back", PasswordFile: server.PasswordFile("front")}
	expect(t, wrongPassword, "check username")
	expect(t, broker.Config{URL: server.URL}, "check username")

	expect(t, broker.Config{URL: "mqtt://back:" + mosquitto.Password("back") + "@" + server.Address}, "")
	if shown := secret.Mask("oops " + mosquitto.Password("back")); strings.Contains(shown, mosquitto.Password("back")) {
		t.Errorf("a password from the URL would be logged as %q", shown)
	}

	t.Setenv("CREDENTIALS_DIRECTORY", filepath.Dir(server.PasswordFile("front")))
	expect(t, broker.Config{URL: server.URL, Username: "front", PasswordFile: "front.password"}, "")
}

func TestAChangedPasswordFileIsReadAgain(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t, mosquitto.Users("front"))
	path := filepath.Join(t.TempDir(), "password")
	check.OK(t, os.WriteFile(path, []byte("the old one"), 0o600))
	client := start(t, broker.Config{URL: server.URL, Username: "front", PasswordFile: path}, "front")
	check.OK(t, os.Rename(server.PasswordFile("front"), path))
	awaitConnection(t, client)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server, plain := mosquitto.Start(t, mosquitto.TLS()), mosquitto.Start(t)
	expect(t, broker.Config{URL: server.URL, CAFile: server.CAFile}, "")
	expect(t, broker.Config{URL: server.URL}, "set ca_file")
	otherName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	expect(t, broker.Config{URL: otherName, CAFile: server.CAFile}, "subjectAltName")
	expect(t, broker.Config{URL: "mqtt://" + server.Address}, "speaks TLS")
	expect(t, broker.Config{URL: "mqtts://" + plain.Address}, "TLS")
}

func savedOnWindows(t *testing.T, path string) string {
	content := strings.ReplaceAll(string(check.Value(os.ReadFile(path))), "\n", "\r\n")
	check.OK(t, os.WriteFile(path+".txt", []byte("\ufeff"+content), 0o600))
	return path + ".txt"
}

func TestClientCertificates(t *testing.T) {
	t.Parallel()
	server, other := mosquitto.Start(t, mosquitto.MutualTLS()), mosquitto.Start(t, mosquitto.TLS())
	config := broker.Config{URL: server.URL, CAFile: server.CAFile}
	expect(t, config, "cert_file")
	config.CertFile, config.KeyFile = other.ClientCertificate("front")
	expect(t, config, "cert_file")

	config.CertFile, config.KeyFile = server.ClientCertificate("front")
	config.CAFile = savedOnWindows(t, config.CAFile)
	config.CertFile, config.KeyFile = savedOnWindows(t, config.CertFile), savedOnWindows(t, config.KeyFile)
	start(t, config, "front")
	server.Subscribe(t, status).Await(t, "online")
}

func TestExposesPassword(t *testing.T) {
	for url, want := range map[string]bool{
		"mqtt://u:hunter2@broker": true, "mqtts://u:hunter2@broker": false, "mqtt://u@broker": false,
		"mqtt://u:hunter2@localhost": false, "mqtt://u:hunter2@[::1]": false,
	} {
		if got := (broker.Config{URL: url}).ExposesPassword(); got != want {
			t.Errorf("%s: %t", url, got)
		}
	}
}
