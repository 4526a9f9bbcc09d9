package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"facegate/internal/yamlfile"
)

// Where the service keeps its things.
const (
	DefaultFile    = "/etc/facegate/facegate.yaml"
	ServiceDataDir = "/var/lib/facegate"
)

// Flags are settings from the command line. Those that are not empty override the file's.
type Flags struct {
	File   string
	Model  string
	Source string
	Broker string
	Door   string
	Models string
}

// Load reads and checks a config file. An empty path means DefaultFile, which need not exist.
func Load(path string) (Config, error) { return Flags{File: path}.Load() }

// Load reads and checks the config that the flags amount to. With a source, and no file named,
// none is read: a trial run on a door's machine does not use that door's settings.
func (f Flags) Load() (Config, error) {
	c, err := f.loadFile()
	if err == nil {
		err = c.applySetups()
	}
	return c, err
}

func (f Flags) loadFile() (Config, error) {
	c := Default()
	if err := c.read(f); err != nil {
		return Config{}, err
	}
	c.override(f)
	err := c.complete(f)
	err = cmp.Or(err, c.Validate())
	if err != nil && c.File != "" {
		return Config{}, fmt.Errorf("%s: %w", c.File, err)
	}
	return c, err
}

func (c *Config) read(f Flags) error {
	if f.File == "" && f.Source != "" {
		return nil
	}
	file, err := filepath.Abs(cmp.Or(f.File, DefaultFile))
	if err != nil {
		return err
	}
	switch err := yamlfile.Read(file, c); {
	case f.File == "" && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	c.File = file
	for _, path := range []*string{&c.DataDir, &c.Gallery, &c.Model, &c.Models, &c.Audit.Dir} {
		if strings.HasPrefix(*path, "~") {
			return fmt.Errorf("%s: write %q in full, as ~ differs from user to user", file, *path)
		}
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	return nil
}

func (c *Config) override(f Flags) {
	c.Door = cmp.Or(f.Door, c.Door)
	c.Models = cmp.Or(f.Models, c.Models)
	c.Broker.URL = cmp.Or(f.Broker, c.Broker.URL)
	if f.Source == "" {
		return
	}
	c.Fleet.Publisher = false
	if len(c.Cameras) != 1 {
		c.Cameras = Default().Cameras
		c.Kiosk.Camera = ""
	}
	c.Cameras[0].Capture.Source = f.Source
	if c.Recording() {
		c.Cameras[0].Capture.PasswordFile = ""
	}
}

// complete fills in what depends on the machine and the user.
func (c *Config) complete(f Flags) (err error) {
	if c.Door == "" {
		if c.Door, err = os.Hostname(); err != nil {
			return fmt.Errorf("door: not set, and there is no host name: %w", err)
		}
	}
	if c.Fleet.Publisher {
		c.usePublisherDefaults()
	}
	if c.DataDir == "" {
		c.DataDir = defaultDataDir(c.File)
	}
	c.Audit.Dir = cmp.Or(c.Audit.Dir, filepath.Join(c.DataDir, "audit"))
	c.Model = cmp.Or(c.Model, filepath.Join(c.DataDir, "model.lsgm"))
	// Another model is used alone, unless a gallery is named: a mistyped path must not become a new, empty model.
	if named, _ := filepath.Abs(f.Model); f.Model == "" || named == c.Model {
		c.Gallery = cmp.Or(c.Gallery, filepath.Join(c.DataDir, "gallery"))
	}
	c.Model = cmp.Or(f.Model, c.Model)
	return nil
}

// usePublisherDefaults replaces the settings that are still a door's defaults, as the sample config has them.
func (c *Config) usePublisherDefaults() {
	const allDoorsMB = 1024
	if slices.Equal(c.Cameras, Default().Cameras) {
		c.Cameras = nil
	}
	if c.Audit.MaxMB == Default().Audit.MaxMB {
		c.Audit.MaxMB = allDoorsMB
	}
}

// defaultDataDir is the service's folder for the service's config, and the user's own otherwise.
func defaultDataDir(file string) string {
	if state, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":"); state != "" {
		return state
	}
	if file == DefaultFile {
		return ServiceDataDir
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "facegate")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "facegate")
	}
	return ServiceDataDir
}
