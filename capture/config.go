package capture

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"facegate/capture/internal/picture"
)

// Config describes one source. Sizes, rate and time-out left at zero take their defaults.
type Config struct {
	// Source is a video file, a V4L2 device or its number, an RTSP or HTTP URL,
	// "rpicam" with any options for rpicam-vid, or a GStreamer pipeline.
	Source string `yaml:"source"`
	// PasswordFile holds the password of the URL's user, or the text that replaces {password} in Source.
	PasswordFile string `yaml:"password_file"`
	// Rotate turns each frame clockwise by 0, 90, 180 or 270 degrees.
	Rotate int `yaml:"rotate"`
	// Width, Height and FPS are asked of a USB or ribbon camera. FPS also limits the requests for snapshots.
	Width  int `yaml:"width"`
	Height int `yaml:"height"`
	FPS    int `yaml:"fps"`
	// Timeout is how long a camera may send nothing before its reader is restarted.
	Timeout time.Duration `yaml:"timeout"`
}

// DefaultConfig returns the defaults, which name no source.
func DefaultConfig() Config {
	return Config{Width: 640, Height: 480, FPS: 15, Timeout: 5 * time.Second}
}

func (c Config) withDefaults() Config {
	defaults := DefaultConfig()
	c.Width = cmp.Or(c.Width, defaults.Width)
	c.Height = cmp.Or(c.Height, defaults.Height)
	c.FPS = cmp.Or(c.FPS, defaults.FPS)
	c.Timeout = cmp.Or(c.Timeout, defaults.Timeout)
	return c
}

const (
	minSide    = 64
	maxSide    = picture.MaxSide
	maxFPS     = 120
	minTimeout = 100 * time.Millisecond
)

// Validate checks the settings without touching the source. Its errors start with the key at fault.
func (c Config) Validate() error {
	c = c.withDefaults()
	switch {
	case c.Source == "":
		return errors.New("source: missing; give a device such as /dev/video0, a URL, rpicam or a video file")
	case c.Rotate != 0 && c.Rotate != 90 && c.Rotate != 180 && c.Rotate != 270:
		return fmt.Errorf("rotate: %d is not 0, 90, 180 or 270", c.Rotate)
	case c.Width < minSide || c.Width > maxSide:
		return fmt.Errorf("width: %d is not between %d and %d", c.Width, minSide, maxSide)
	case c.Height < minSide || c.Height > maxSide:
		return fmt.Errorf("height: %d is not between %d and %d", c.Height, minSide, maxSide)
	case c.FPS < 1 || c.FPS > maxFPS:
		return fmt.Errorf("fps: %d is not between 1 and %d", c.FPS, maxFPS)
	case c.Timeout < minTimeout:
		return fmt.Errorf("timeout: %v is under %v; write it with a unit, such as 5s", c.Timeout, minTimeout)
	}
	if kindOf(c.Source) == rpicam {
		if err := c.validateRpicam(); err != nil {
			return err
		}
	}
	return c.validateAddress()
}
