package delay

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

const period = 100 * time.Millisecond

// link plays a camera's frames to a Meter.
type link struct {
	meter   *Meter
	stamped bool
	// keyEvery is how many frames lie between key frames.
	keyEvery, count int
	filmed, delay   time.Duration
}

// connect opens a connection whose first frame is filmed at once.
func connect(history *History, start Start, stamped bool, at time.Duration) *link {
	start.Answered = at
	return &link{meter: NewMeter(history, start), stamped: stamped, keyEvery: 1, filmed: at}
}

// send films frames this far apart, each delayed by so much more than the last.
func (l *link) send(frames int, apart, more time.Duration) (last Estimate) {
	for range frames {
		l.delay += more
		key := l.count%l.keyEvery == 0
		last = l.meter.Measure(Arrival{At: l.filmed + l.delay, Stamp: l.filmed, Stamped: l.stamped, Key: key})
		l.filmed += apart
		l.count++
	}
	return last
}

func TestTimestampsNeverUnderstateAnAge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := connect(&History{}, Start{}, true, time.Hour)
		l.send(2, period, 0)
		for _, more := range rapid.SliceOf(rapid.Int64Range(-100, 4000)).Draw(t, "milliseconds") {
			if got := l.send(1, period, max(-l.delay, time.Duration(more)*time.Millisecond)); got.Age() != l.delay {
				t.Fatalf("%+v for a delay of %v", got, l.delay)
			}
		}
	})
}

func TestSlowBuildUpIsSeen(t *testing.T) {
	for _, stamped := range []bool{true, false} {
		for _, more := range []time.Duration{period / 1000, period / 50, period / 10, period / 2} {
			l := connect(&History{}, Start{}, stamped, time.Hour)
			for l.delay < 10*time.Second {
				if got := l.send(1, period, more); l.delay > MaxAge+more && got.Age() <= MaxAge {
					t.Fatalf("stamped = %v: %+v for a delay of %v", stamped, got, l.delay)
				}
			}
		}
	}
}

func TestPausesWithoutTimestampsAreAddedUp(t *testing.T) {
	l := connect(&History{}, Start{}, false, time.Hour)
	for range 5 {
		l.send(6, period, 0)
		if got := l.send(1, period, 400*time.Millisecond); got.Lag < l.delay*8/10 || got.Age() < l.delay {
			t.Fatalf("%+v for a delay of %v", got, l.delay)
		}
	}
	l.send(20, period, -period)
	if got := l.send(10, period, 0); got.Lag > 3*period || got.Backlog {
		t.Errorf("after catching up: %+v", got)
	}
}

func TestSteadyCamerasHaveNoLag(t *testing.T) {
	for _, apart := range []time.Duration{10 * time.Millisecond, period, 500 * time.Millisecond, time.Second} {
		history := &History{}
		connect(history, Start{}, false, time.Hour).send(5, apart, 0)
		for _, stamped := range []bool{true, false} {
			l := connect(history, Start{}, stamped, 2*time.Hour)
			var got Estimate
			for range 1000 {
				l.send(1, apart, apart/4)
				got = l.send(1, apart, -apart/4)
			}
			if got.Lag > apart || got.Backlog {
				t.Errorf("%v apart, stamped = %v: %+v", apart, stamped, got)
			}
		}
	}
}

func TestJumpInTheTimestampsChangesNoLag(t *testing.T) {
	for _, jump := range []time.Duration{-time.Hour, time.Hour} {
		l := connect(&History{}, Start{}, true, 2*time.Hour)
		l.send(2, period, 0)
		l.send(20, period, period)
		l.filmed += jump
		l.delay -= jump
		if got := l.send(5, period, 0); got.Age() < 1800*time.Millisecond || got.Age() > 2200*time.Millisecond {
			t.Errorf("after a jump of %v: %+v", jump, got)
		}
	}
}

func TestLateStartCounts(t *testing.T) {
	video := Start{WarmUp: 1500 * time.Millisecond}
	for name, test := range map[string]struct {
		start        Start
		promptBefore bool
		keyEvery     int
		late         bool
	}{
		"MJPEG":                       {keyEvery: 1, late: true},
		"an encoder that warms up":    {start: video, keyEvery: 5},
		"one that was prompt before":  {start: video, promptBefore: true, keyEvery: 5, late: true},
		"a long wait for a key frame": {start: video, promptBefore: true, keyEvery: 20},
	} {
		history := &History{}
		if test.promptBefore {
			connect(history, test.start, true, time.Minute).send(5, period, 0)
		}
		l := connect(history, test.start, true, time.Hour)
		l.keyEvery = test.keyEvery
		l.delay = 1800 * time.Millisecond
		if got := l.send(50, period, 0); got.Age() > MaxAge != test.late {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestRealTimeStampsCarryLagOverAReconnection(t *testing.T) {
	for _, left := range []time.Duration{0, 2 * time.Second} {
		history, start := &History{}, Start{RealTime: true}
		old := connect(history, start, true, time.Hour)
		old.send(21, period, period)
		l := connect(history, start, true, old.filmed+old.delay)
		l.filmed -= left
		l.delay = left
		if got := l.send(5, period, 0); (got.Age() - left).Abs() > 2*period {
			t.Errorf("%v left: %+v", left, got)
		}
	}
}

func TestBacklogIsNeverFresh(t *testing.T) {
	for _, stamped := range []bool{true, false} {
		l := connect(&History{}, Start{Settle: 200 * time.Millisecond}, stamped, time.Hour)
		for range 1000 {
			if got := l.send(1, period, 2*time.Millisecond-period); !got.Backlog {
				t.Fatalf("stamped = %v, frame %d: %+v", stamped, l.count, got)
			}
		}
		if got := l.send(6, period, 0); got.Backlog {
			t.Errorf("stamped = %v, once live: %+v", stamped, got)
		}
	}
}
