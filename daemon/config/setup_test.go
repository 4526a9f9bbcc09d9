package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/daemon/config"
	"facegate/detect"
	"facegate/internal/testkit/check"
)

func TestTheLaterOfThePageAndTheFileSetsACameraUp(t *testing.T) {
	const file = "data_dir: data\ncameras: [{name: inside}, {name: porch, rotate: 180}]"
	flags := config.Flags{File: write(t, file)}
	porch := detect.Zone{Left: 0.25, Right: 0.75, Bottom: 1}
	expect := func(when string, zone detect.Zone, rotate int) {
		t.Helper()
		cameras := load(t, flags).Cameras
		if cameras[1].Zone != zone || cameras[1].Capture.Rotate != rotate || cameras[0].Zone != detect.WholeFrame {
			t.Errorf("%s: got %+v", when, cameras)
		}
	}
	check.OK(t, flags.SaveSetup("porch", detect.WholeFrame, 270))
	check.OK(t, flags.SaveSetup("porch", porch, 90))
	expect("after the page", porch, 90)
	if flags.SaveSetup("porch", porch, 45) == nil || flags.SaveSetup("attic", porch, 0) == nil {
		t.Error("an impossible set-up was stored")
	}
	check.OK(t, os.WriteFile(flags.File, []byte(file+"\ncool_down: 1m"), 0o600))
	expect("after another setting changed", porch, 90)
	check.OK(t, os.WriteFile(flags.File, []byte(strings.Replace(file, "180", "0", 1)), 0o600))
	expect("after the file's rotation changed", detect.WholeFrame, 0)
}

func TestADamagedSetupDoesNotWidenTheZone(t *testing.T) {
	flags := config.Flags{File: write(t, "data_dir: .")}
	check.OK(t, os.WriteFile(filepath.Join(filepath.Dir(flags.File), "cameras.json"), nil, 0o600))
	if _, err := flags.Load(); err == nil || !strings.Contains(err.Error(), "cameras.json is damaged") {
		t.Errorf("got %v", err)
	}
}
