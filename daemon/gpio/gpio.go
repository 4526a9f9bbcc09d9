// Package gpio drives and watches single GPIO lines through the kernel's character device.
package gpio

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/warthog618/go-gpiocdev"
)

const (
	consumer = "facegate"
	debounce = 30 * time.Millisecond
)

// A Line is a line's name, such as GPIO17, or a chip and an offset, such as gpiochip0:17.
// A number alone is a Raspberry Pi's line of that BCM number.
type Line string

var (
	bcmNumber     = regexp.MustCompile(`^(?i:GPIO ?)?(\d{1,3})$`)
	chipAndOffset = regexp.MustCompile(`^(?:/dev/)?(gpiochip\d+):(\d{1,4})$`)
	lineName      = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
)

// Validate accepts the empty Line, which means none.
func (l Line) Validate() error {
	if text := l.Canonical(); text != "" && !lineName.MatchString(text) && !chipAndOffset.MatchString(text) {
		return fmt.Errorf("%q is not a line, such as GPIO17 or gpiochip0:17", l)
	}
	return nil
}

// Canonical is the same for two spellings of a Raspberry Pi's line.
func (l Line) Canonical() string { return bcmNumber.ReplaceAllString(string(l), "GPIO$1") }

func (l Line) request(options ...gpiocdev.LineReqOption) (*gpiocdev.Line, error) {
	chip, offset, err := l.Find()
	if err != nil {
		return nil, err
	}
	line, err := gpiocdev.RequestLine(chip, offset, append(options, gpiocdev.WithConsumer(consumer))...)
	if err != nil {
		return nil, fmt.Errorf("the line %s: %w", l, err)
	}
	return line, nil
}

// Find returns the line's place. It goes by name where it can,
// as the chips' numbers differ between models of the Pi and between kernels.
func (l Line) Find() (chip string, offset int, err error) {
	if parts := chipAndOffset.FindStringSubmatch(string(l)); parts != nil {
		offset, err = strconv.Atoi(parts[2])
		return parts[1], offset, err
	}
	chip, offset, err = gpiocdev.FindLine(l.Canonical())
	if errors.Is(err, gpiocdev.ErrNotFound) {
		err = fmt.Errorf("no GPIO chip that facegate may open has a line %s", l.Canonical())
	}
	return chip, offset, err
}

// An Output is a line that is held for writing. 1 is active.
type Output interface {
	SetValue(value int) error
	io.Closer
}

// Output takes the line, and makes it inactive in the same step.
func (l Line) Output(activeLow bool) (Output, error) {
	return l.request(gpiocdev.LevelOption(activeLow), gpiocdev.AsOutput(0))
}

// Watch reports the state of a switch between the line and ground: at once, and then on each change.
func (l Line) Watch(report func(closed bool)) (io.Closer, error) {
	started := make(chan struct{})
	defer close(started)
	line, err := l.request(gpiocdev.AsInput, gpiocdev.AsActiveLow, gpiocdev.WithPullUp,
		gpiocdev.WithBothEdges, gpiocdev.WithDebounce(debounce),
		gpiocdev.WithEventHandler(func(e gpiocdev.LineEvent) {
			<-started // an edge must not be reported before the state that it changes
			report(e.Type == gpiocdev.LineEventRisingEdge)
		}))
	if err != nil {
		return nil, err
	}
	value, err := line.Value()
	if err != nil {
		go line.Close() // Close waits for the handler, which waits for this function
		return nil, fmt.Errorf("the line %s: %w", l, err)
	}
	report(value == 1)
	return line, nil
}
