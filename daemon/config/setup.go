package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"facegate/detect"
	"facegate/internal/privatefile"
)

const setupsVersion = 1

// setups holds the zones and rotations that were chosen on the page, which cannot write the config file.
type setups struct {
	Version int              `json:"version"`
	Cameras map[string]setup `json:"cameras"` // by name
}

// A setup lapses when the config file no longer says what it replaces, so the later of the two edits holds.
type setup struct {
	Chosen   placement `json:"chosen"`
	Replaces placement `json:"replaces"`
}

type placement struct {
	Zone   detect.Zone `json:"zone"`
	Rotate int         `json:"rotate"`
}

func (c Camera) placement() placement { return placement{Zone: c.Zone, Rotate: c.Capture.Rotate} }

func (c *Camera) place(p placement) error {
	c.Zone = p.Zone
	c.Capture.Rotate = p.Rotate
	return c.validate()
}

func (c Config) setupsFile() string { return filepath.Join(c.DataDir, "cameras.json") }

func (c Config) readSetups() (setups, error) {
	stored := setups{Version: setupsVersion, Cameras: map[string]setup{}}
	data, err := os.ReadFile(c.setupsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	if json.Unmarshal(data, &stored) != nil || stored.Version != setupsVersion || stored.Cameras == nil {
		return stored, fmt.Errorf("%s is damaged or from a newer facegate: delete it, and set the cameras up again",
			c.setupsFile())
	}
	return stored, nil
}

// applySetups does not apply to a video file, which no camera's set-up was chosen for.
func (c *Config) applySetups() error {
	if c.Recording() {
		return nil
	}
	stored, err := c.readSetups()
	for i := range c.Cameras {
		camera := &c.Cameras[i]
		if s, found := stored.Cameras[camera.Name]; found && s.Replaces == camera.placement() {
			err = cmp.Or(err, under(c.setupsFile(), camera.place(s.Chosen)))
		}
	}
	return err
}

// SaveSetup stores a camera's zone and rotation, for the next Load to apply.
func (f Flags) SaveSetup(name string, zone detect.Zone, rotate int) error {
	c, err := f.loadFile()
	if err != nil {
		return err
	}
	i := slices.Index(c.CameraNames(), name)
	if i < 0 {
		return fmt.Errorf("the config no longer has a camera %q", name)
	}
	s := setup{Chosen: placement{Zone: zone, Rotate: rotate}, Replaces: c.Cameras[i].placement()}
	stored, err := c.readSetups()
	if err := cmp.Or(c.Cameras[i].place(s.Chosen), err, privatefile.MkdirAll(c.DataDir)); err != nil {
		return err
	}
	stored.Cameras[name] = s
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return privatefile.Write(c.setupsFile(), data)
}
