package visit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"facegate/recognize"
)

// The values of Config.Liveness.
const (
	LivenessRequired = "required"
	LivenessOff      = "off"
)

// The values of Config.SecondFactor.
const (
	SecondFactorNever         = "never"
	SecondFactorWhenUnchecked = "when_unchecked"
	SecondFactorAlways        = "always"
)

var secondFactors = []string{SecondFactorNever, SecondFactorWhenUnchecked, SecondFactorAlways}

const maxRefusals = 1000

// Config holds the operator's choices about who is let in.
type Config struct {
	// FalseAccept bounds the share of strangers' visits that are taken for somebody enrolled.
	FalseAccept float64 `yaml:"false_accept"`
	Liveness    string  `yaml:"liveness"`
	// SecondFactor says when a face needs its person's PIN too.
	SecondFactor string `yaml:"second_factor"`
	// WaitForLight is how much longer a visit that needs light stays open. It is zero at a door without a light.
	WaitForLight time.Duration `yaml:"-"`
	// CoolDown is how long after a grant that person's return gives no event.
	CoolDown time.Duration `yaml:"cool_down"`
	Alert    AlertConfig   `yaml:"alert"`
}

// AlertConfig says how many refused visits within what time put the door on alert, and for how long.
type AlertConfig struct {
	Visits int           `yaml:"visits"`
	Within time.Duration `yaml:"within"`
	Lasts  time.Duration `yaml:"lasts"`
}

// DefaultConfig needs no tuning to be safe.
func DefaultConfig() Config {
	return Config{
		FalseAccept:  recognize.DefaultFalseAccept,
		Liveness:     LivenessRequired,
		SecondFactor: SecondFactorWhenUnchecked,
		CoolDown:     10 * time.Second,
		Alert:        AlertConfig{Visits: 5, Within: 2 * time.Minute, Lasts: 5 * time.Minute},
	}
}

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	switch {
	case !(c.FalseAccept >= 1e-9 && c.FalseAccept <= 0.05):
		return fmt.Errorf("false_accept: %v is not between 0.000000001 and 0.05; 0.001 means 1 in 1,000", c.FalseAccept)
	case c.Liveness != LivenessRequired && c.Liveness != LivenessOff:
		return fmt.Errorf("liveness: %q is neither %q nor %q", c.Liveness, LivenessRequired, LivenessOff)
	case !slices.Contains(secondFactors, c.SecondFactor):
		return fmt.Errorf("second_factor: %q is not one of %q", c.SecondFactor, secondFactors)
	case c.CoolDown < 0 || c.CoolDown > time.Hour:
		return errors.New("cool_down: must be between 0s and 1h")
	case c.Alert.Visits < 2 || c.Alert.Visits > maxRefusals:
		return fmt.Errorf("alert.visits: must be between 2 and %d", maxRefusals)
	case c.Alert.Within < time.Second:
		return errors.New("alert.within: must be at least 1s")
	case c.Alert.Lasts < time.Second:
		return errors.New("alert.lasts: must be at least 1s")
	}
	return nil
}
