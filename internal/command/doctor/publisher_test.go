package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
	"facegate/models"
	"facegate/models/builtin"
)

func TestAPublisherIsCheckedAsOne(t *testing.T) {
	server := mosquitto.Start(t, mosquitto.Users("fleet", "front"),
		mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl")))
	login := fmt.Sprintf("mqtt://fleet:%s@%s", mosquitto.Password("fleet"), server.Address)
	dir := t.TempDir()
	file := write(t, filepath.Join(dir, "facegate.yaml"), fmt.Sprintf(
		"{data_dir: ., models: ., metrics: {listen: ''}, fleet: {publisher: true}, broker: {url: %q}}", login), 0o600)
	examine := func() []Finding { return Examine(t.Context(), config.Flags{File: file}) }
	expect(t, examine(), Failure, "fleet keys create")
	keys := fleet.PublisherDir(dir)
	check.Value(fleet.CreateKeys(t.Context(), keys))
	expect(t, examine(), Failure, "nothing has been published")

	client := check.Value(broker.Connect(t.Context(), broker.Config{URL: login}, ""))
	defer client.Close()
	check.OK(t, client.WaitConnected(t.Context()))
	model := &models.Model{Method: models.LSGM, Fingerprint: builtin.Fingerprint()}
	sent := check.Value(check.Value(fleet.NewPublisher(keys, client)).Publish(t.Context(), model))
	ledger := check.Value(os.ReadFile(filepath.Join(keys, "ledger.json")))
	report := fmt.Appendf(nil, `{"version":1,"sequence":%d,"problem":"The camera is down"}`, sent.Sequence)
	server.As("front").Publish(t, "facegate/front/fleet", report, true)
	server.As("front").Publish(t, "facegate/front/status", []byte("online"), true)

	findings := examine()
	expect(t, findings, OK, "a fleet's publisher")
	expect(t, findings, OK, "1 of 1 doors have the last list")
	expect(t, findings, Warning, "door front", "The camera is down")
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Grade == Failure }) {
		t.Errorf("a working publisher fails: %+v", findings)
	}
	if !slices.Equal(ledger, check.Value(os.ReadFile(filepath.Join(keys, "ledger.json")))) {
		t.Error("doctor changed the ledger")
	}
}
