//go:build gpiochip

package lock

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/warthog618/go-gpiocdev"

	"facegate/daemon/gpio"
	"facegate/daemon/relay"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// These tests need the GPIO chip of QEMU's virt board; scripts/check/gpio boots one.
// Like a Raspberry Pi's, it keeps an output's level when the line is released.

const childSetting = "FACEGATE_TEST_PULSE"

func kernelConfig(activeLow bool) Config {
	config := DefaultConfig()
	config.Relay.GPIO = "gpiochip0:5"
	config.Relay.ActiveLow = activeLow
	config.Relay.Pulse = time.Minute
	return config
}

// level reads the relay's line, which nothing may be holding.
func level(t *testing.T) int {
	line, err := gpiocdev.RequestLine("gpiochip0", 5, gpiocdev.AsIs)
	check.OK(t, err)
	defer line.Close()
	return check.Value(line.Value())
}

type discard struct{}

func (discard) Unlock(event.Unlock) {}
func (discard) Alert(event.Alert)   {}
func (discard) LockState(bool)      {}
func (discard) ContactState(bool)   {}

func TestKernelLockIsShutAfterAKill(t *testing.T) {
	if value := os.Getenv(childSetting); value != "" {
		config := kernelConfig(value == "true")
		check.OK(t, Note(config.Relay))
		check.OK(t, Start(config, discard{}).Open())
		check.OK(t, check.Value(os.FindProcess(os.Getpid())).Kill())
		select {}
	}
	t.Setenv("RUNTIME_DIRECTORY", t.TempDir())
	for round := range 20 {
		activeLow, shut := round%2 == 1, round%2
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), fmt.Sprint(childSetting, "=", activeLow))
		if output, _ := child.CombinedOutput(); level(t) == shut {
			t.Fatalf("the line was not left active: %s", output)
		}
		check.OK(t, Shut(t.Context(), func() (relay.Config, error) { return relay.Config{}, os.ErrInvalid }))
		if level(t) != shut {
			t.Fatalf("round %d left the lock open", round)
		}
	}
}

func TestKernelLockIsShutOnClose(t *testing.T) {
	lock := Start(kernelConfig(false), discard{})
	check.OK(t, lock.Open())
	if _, err := kernelConfig(false).Relay.GPIO.Output(false); err == nil {
		t.Error("a second user could take the line")
	}
	lock.Close()
	if level(t) != 0 {
		t.Error("the lock stayed open")
	}
}

// The board's power button raises line 3 for a moment. The script presses it when it reads the printed line.
func TestKernelReportsASwitch(t *testing.T) {
	states := make(chan bool, 3)
	line, err := gpio.Line("gpiochip0:3").Watch(func(closed bool) { states <- closed })
	check.OK(t, err)
	defer line.Close()
	fmt.Println("press the button")
	fixture.Eventually(t, "two edges", func() bool { return len(states) == 3 })
	if got := fmt.Sprint(<-states, <-states, <-states); got != "true false true" {
		t.Errorf("the switch was %s", got)
	}
}
