package relay

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"facegate/daemon/gpio"
)

// Config names one relay: on a GPIO line, or on the network. With neither there is none.
type Config struct {
	GPIO      gpio.Line `yaml:"gpio"`
	ActiveLow bool      `yaml:"active_low"`
	// URL switches the relay on. Without OffURL, the relay must switch itself off.
	URL          string        `yaml:"url"`
	OffURL       string        `yaml:"off_url"`
	Method       string        `yaml:"method"`
	PasswordFile string        `yaml:"password_file"`
	Pulse        time.Duration `yaml:"pulse"`
}

// Enabled reports whether there is a relay.
func (c Config) Enabled() bool { return c.GPIO != "" || c.URL != "" }

// Validate reports the first setting that cannot work.
func (c Config) Validate(longestPulse time.Duration) error {
	const shortestPulse = 100 * time.Millisecond
	switch {
	case c.GPIO != "" && c.URL != "":
		return errors.New("give gpio or url, not both")
	case c.URL == "" && (c.OffURL != "" || c.PasswordFile != ""):
		return errors.New("off_url and password_file need url")
	case c.Method != http.MethodGet && c.Method != http.MethodPost:
		return fmt.Errorf("method: %q is neither GET nor POST", c.Method)
	case c.Pulse < shortestPulse || c.Pulse > longestPulse:
		return fmt.Errorf("pulse: must be between %v and %v", shortestPulse, longestPulse)
	}
	if err := c.GPIO.Validate(); err != nil {
		return fmt.Errorf("gpio: %w", err)
	}
	return cmp.Or(c.checkURL("url", c.URL), c.checkURL("off_url", c.OffURL))
}

// checkURL never repeats the URL, which may hold a secret.
func (c Config) checkURL(key, text string) error {
	if text == "" {
		return nil
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return fmt.Errorf("%s: not an http:// or https:// address", key)
	case c.PasswordFile != "" && address.User.Username() == "":
		return fmt.Errorf("%s: password_file needs a user, as in http://admin@relay.local/", key)
	}
	return nil
}
