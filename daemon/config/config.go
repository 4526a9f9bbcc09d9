// Package config reads the one YAML file that sets up a door, and fills in what it leaves out.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"facegate/capture"
	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/fleet"
	"facegate/daemon/gpio"
	"facegate/daemon/homeassistant"
	"facegate/daemon/kiosk"
	"facegate/daemon/lock"
	"facegate/daemon/metrics"
	"facegate/daemon/publish"
	"facegate/daemon/relay"
	"facegate/daemon/visit"
	"facegate/daemon/web"
	"facegate/detect"
	"facegate/internal/enrol"
	"facegate/internal/event"
)

const maxCameras = 16

// Config is every setting. Once loaded, it has a door id and all its paths.
type Config struct {
	// File is where the settings came from, and empty if no file was read.
	File string `yaml:"-"`

	Door    string `yaml:"door"`
	DataDir string `yaml:"data_dir"`
	Gallery string `yaml:"gallery"` // once loaded, empty if the model is used alone
	Model   string `yaml:"model"`
	Models  string `yaml:"models"` // empty: the default folders

	SigningKeyFile string `yaml:"signing_key_file"`

	Cameras       []Camera             `yaml:"cameras"`
	Visits        visit.Config         `yaml:",inline"`
	Events        publish.Config       `yaml:",inline"`
	Lock          lock.Config          `yaml:"lock"`
	Light         relay.Config         `yaml:"light"`
	Broker        broker.Config        `yaml:"broker"`
	HomeAssistant homeassistant.Config `yaml:"home_assistant"`
	Audit         audit.Config         `yaml:"audit"`
	Web           web.Config           `yaml:"web"`
	Kiosk         kiosk.Config         `yaml:"kiosk"`
	Metrics       metrics.Config       `yaml:"metrics"`
	Fleet         fleet.Config         `yaml:"fleet"`
}

// Camera is one of the door's cameras.
type Camera struct {
	Name    string         `yaml:"name"`
	Capture capture.Config `yaml:",inline"`
	Zone    detect.Zone    `yaml:"zone"`
}

// Default is what an empty file means, before Load fills in the door id and the paths.
func Default() Config {
	return Config{
		Cameras:       []Camera{defaultCamera()},
		Visits:        visit.DefaultConfig(),
		Events:        publish.DefaultConfig(),
		Lock:          lock.DefaultConfig(),
		Light:         relay.Config{Method: "GET", Pulse: 30 * time.Second},
		Broker:        broker.DefaultConfig(),
		HomeAssistant: homeassistant.DefaultConfig(),
		Audit:         audit.DefaultConfig(),
		Web:           web.DefaultConfig(),
		Metrics:       metrics.DefaultConfig(),
		Fleet:         fleet.DefaultConfig(),
	}
}

func defaultCamera() Camera {
	camera := Camera{Name: "main", Capture: capture.DefaultConfig(), Zone: detect.WholeFrame}
	camera.Capture.Source = "/dev/video0"
	return camera
}

// UnmarshalYAML gives each camera in the list its defaults.
func (c *Camera) UnmarshalYAML(decode func(any) error) error {
	type fields Camera
	*c = defaultCamera()
	return decode((*fields)(c))
}

// Store says where the people are kept.
func (c Config) Store() enrol.Config {
	return enrol.Config{Gallery: c.Gallery, Model: c.Model, Models: c.Models}
}

// CameraNames lists the cameras in order.
func (c Config) CameraNames() []string {
	names := make([]string, len(c.Cameras))
	for i, camera := range c.Cameras {
		names[i] = camera.Name
	}
	return names
}

// Recording reports whether the source is a video file and not a camera.
func (c Config) Recording() bool {
	return len(c.Cameras) == 1 && capture.IsFile(c.Cameras[0].Capture.Source)
}

// Validate reports the first setting that cannot work, by its path in the file.
func (c Config) Validate() error {
	return cmp.Or(
		under("door", event.CheckDoor(c.Door)),
		c.validateCameras(),
		c.Visits.Validate(),
		c.Events.Validate(),
		under("lock", c.Lock.Validate()),
		under("light", c.Light.Validate(time.Hour)),
		c.validateLines(),
		under("broker", c.Broker.Validate()),
		under("home_assistant", c.HomeAssistant.Validate()),
		under("audit", c.Audit.Validate()),
		under("web", c.Web.Validate()),
		under("kiosk", c.validateKiosk()),
		under("metrics", c.Metrics.Validate()),
		under("fleet", c.validateFleet()),
	)
}

// validateLines keeps the light, for one, from being the lock.
func (c Config) validateLines() error {
	used := map[string]bool{}
	for _, line := range []gpio.Line{c.Lock.Relay.GPIO, c.Lock.ExitButton, c.Lock.DoorContact, c.Light.GPIO} {
		if line != "" && used[line.Canonical()] {
			return fmt.Errorf("lock and light: the line %s is given twice", line.Canonical())
		}
		used[line.Canonical()] = true
	}
	if c.Light.URL != "" && c.Light.URL == c.Lock.Relay.URL {
		return errors.New("light.url: it is the lock's too")
	}
	return nil
}

func (c Config) validateKiosk() error {
	if c.Kiosk.Camera != "" && !slices.Contains(c.CameraNames(), c.Kiosk.Camera) {
		return fmt.Errorf("camera: %q is not one of %q", c.Kiosk.Camera, c.CameraNames())
	}
	return c.Kiosk.Validate()
}

func (c Config) validateFleet() error {
	switch {
	case c.Fleet.Enabled() && c.Broker.URL == "":
		return errors.New("key_file: a fleet needs broker.url")
	case c.Fleet.Publisher && c.Broker.URL == "":
		return errors.New("publisher: a fleet needs broker.url")
	case c.Fleet.Publisher && (len(c.Cameras) > 0 || c.Lock != lock.DefaultConfig() || c.Light.Enabled() ||
		c.Kiosk.Listen != ""):
		return errors.New("publisher: it is no door, so leave out cameras, lock, light and kiosk")
	}
	return c.Fleet.Validate()
}

func (c Config) validateCameras() error {
	if len(c.Cameras) == 0 && !c.Fleet.Publisher || len(c.Cameras) > maxCameras {
		return fmt.Errorf("cameras: list between 1 and %d", maxCameras)
	}
	for i, camera := range c.Cameras {
		err := camera.validate()
		if len(c.Cameras) > 1 && capture.IsFile(camera.Capture.Source) {
			err = cmp.Or(err, errors.New("source: a video file must be the only camera"))
		}
		for _, earlier := range c.Cameras[:i] {
			if earlier.Name == camera.Name {
				err = cmp.Or(err, fmt.Errorf("name: two cameras are called %q", camera.Name))
			}
		}
		if err != nil {
			return under(fmt.Sprintf("cameras[%d]", i), err)
		}
	}
	return nil
}

var cameraName = regexp.MustCompile(`^\P{Cc}{1,64}$`)

func (c Camera) validate() error {
	if !cameraName.MatchString(c.Name) {
		return errors.New("name: must be 1 to 64 printable characters")
	}
	return cmp.Or(c.Capture.Validate(), under("zone", c.Zone.Validate()))
}

var startsWithKey = regexp.MustCompile(`^[a-z_.]+: `)

// under puts a section's name before the error of its settings.
func under(section string, err error) error {
	switch {
	case err == nil:
		return nil
	case startsWithKey.MatchString(err.Error()):
		return fmt.Errorf("%s.%w", section, err)
	}
	return fmt.Errorf("%s: %w", section, err)
}
