// Package delay works out how long ago each frame of a network stream was taken.
//
// The clocks of camera and door are unrelated, so it goes by three signs: how long the stream took to
// start, how far arrivals have fallen behind the timestamps, and, without timestamps, the pauses.
package delay

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// MaxAge is the age past which a frame no longer shows who is at the door.
const MaxAge = time.Second

// Now reads a clock that is monotonic and the same in every process.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // It fails only for an unknown clock.
	return time.Duration(now.Nano())
}

const (
	// Without timestamps, a stream that falls behind steadily looks like a slower camera.
	// One part in doubtShare of the time is therefore assumed lost.
	doubtShare = 3
	// A timestamp that moves further than this from where it is expected belongs to another timeline.
	maxStep = 2 * time.Second
	// shortestPeriod is that of the fastest camera. Frames that come faster were waiting somewhere.
	shortestPeriod = time.Second / 120
	// defaultPeriod stands in until a few frames have arrived.
	defaultPeriod = 200 * time.Millisecond
	// longestPeriod bounds the time between frames that counts as the camera's rate and not as a pause.
	longestPeriod = 1100 * time.Millisecond
	// A stream is catching up while it has gained more than gainTolerance on the clock, up to maxGain.
	// That fades at the clock's rate, so only a stream at over twice its speed keeps gaining.
	gainTolerance = 50 * time.Millisecond
	maxGain       = 500 * time.Millisecond
	// A camera's real-time clock may be slow by one part in clockError.
	clockError = 5000
)

// History is what a camera's earlier connections showed. It has no pointers, so that it can live in shared memory.
type History struct {
	fastestAnswer, fastestStart time.Duration
	intervals                   [16]time.Duration
	intervalCount               int
	// last is the latest frame with a real-time stamp, and lastLag how late it was.
	last    Arrival
	lastLag time.Duration
}

// period is the mean time between frames, pauses aside. It is rounded up, so that jitter does not add up to a lag.
func (h *History) period() time.Duration {
	count := min(h.intervalCount, len(h.intervals))
	if count < 3 {
		return defaultPeriod
	}
	sorted := h.intervals
	slices.Sort(sorted[:count])
	// The upper quartile is a usual interval even if frames arrive in pairs.
	pause := sorted[3*(count-1)/4] * 3 / 2
	var sum, usual time.Duration
	for _, interval := range sorted[:count] {
		if interval <= pause {
			sum += interval
			usual++
		}
	}
	return min(sum/usual*21/20, longestPeriod)
}

// excess returns by how much a wait exceeds the shortest so far, which it updates.
func excess(wait time.Duration, shortest *time.Duration) time.Duration {
	if *shortest == 0 || wait < *shortest {
		*shortest = max(wait, 1)
	}
	return max(0, wait-*shortest)
}

// Start describes the opening of a connection.
type Start struct {
	// RoundTrip is how long the camera took to answer one request, and Answered when it agreed to send.
	RoundTrip, Answered time.Duration
	// WarmUp is how long after that its encoder may need for the first frame, if it has never been faster.
	WarmUp time.Duration
	// Settle is how long the stream is watched for a backlog before any frame counts.
	Settle time.Duration
	// HeldFrames must follow a frame before it can be read.
	HeldFrames int
	// RealTime is true if the timestamps are from a clock that runs on between connections.
	RealTime bool
}

// An Arrival describes a frame as it comes off the network.
type Arrival struct {
	At time.Duration
	// Stamp is the camera's timestamp, if Stamped.
	Stamp   time.Duration
	Stamped bool
	// Key is true for a frame that a stream can start with.
	Key bool
}

// An Estimate says how old a frame was on arrival.
type Estimate struct {
	// Lag is the measured delay, which a new connection may shed.
	Lag time.Duration
	// Margin is delay that it would not shed, or that the next key frame may yet explain.
	Margin time.Duration
	// Doubt is delay that could have built up unseen. A new connection starts with none.
	Doubt time.Duration
	// Early is the time between the frame and the last in the video, if they arrived together.
	Early time.Duration
	// Backlog is true while frames come faster than they are filmed, so that their age is unknown.
	Backlog bool
}

// Age is the most that the frame is taken to be old.
func (e Estimate) Age() time.Duration { return e.Lag + e.Margin + e.Doubt }

// A Meter follows one connection.
type Meter struct {
	history     *History
	start       Start
	first, last Arrival
	// slowAnswer and slowStart are delays that the connection had from the beginning.
	slowAnswer, slowStart time.Duration
	// keyInterval is the time from the first frame to the next key frame, or to now while awaitingKey.
	keyInterval time.Duration
	awaitingKey bool
	// madeUp is how much prompter than the first frame the promptest was.
	madeUp time.Duration
	// step is the last rise of the timestamps.
	step             time.Duration
	lag, doubt, gain time.Duration
}

// NewMeter starts on a connection.
func NewMeter(history *History, start Start) *Meter { return &Meter{history: history, start: start} }

// Measure takes each frame in the order of arrival.
func (m *Meter) Measure(frame Arrival) Estimate {
	if m.first.At == 0 {
		m.begin(frame)
	} else {
		m.advance(frame)
	}
	together := frame.At-m.last.At < m.step/4
	m.last = frame
	if m.start.RealTime && frame.Stamped {
		m.history.last = frame
		m.history.lastLag = m.lag
	}

	estimate := Estimate{
		Lag:     m.slowAnswer + m.lag,
		Margin:  time.Duration(m.start.HeldFrames) * m.step,
		Doubt:   m.doubt,
		Backlog: m.gain > gainTolerance || frame.At-m.first.At < m.start.Settle,
	}
	if together {
		estimate.Early = m.step
	}
	// A slow start is no delay if it was spent waiting for a key frame, or has been made up for since.
	unexplained := max(0, m.slowStart-max(m.keyInterval, m.madeUp))
	if m.awaitingKey {
		estimate.Margin += unexplained
	} else {
		estimate.Lag += unexplained
	}
	return estimate
}

func (m *Meter) begin(frame Arrival) {
	h := m.history
	m.first = frame
	m.awaitingKey = frame.Key
	m.slowAnswer = excess(m.start.RoundTrip, &h.fastestAnswer)
	wait := frame.At - m.start.Answered
	m.slowStart = max(excess(wait, &h.fastestStart), wait-m.start.WarmUp)

	// If the timestamps carry on from a late connection, they show how much of its lag is left.
	if advanced := frame.Stamp - h.last.Stamp; m.start.RealTime && frame.Stamped && h.last.Stamped && advanced > 0 {
		left := min(h.lastLag, h.lastLag+frame.At-h.last.At-advanced)
		m.lag = max(0, left-m.slowAnswer-m.slowStart)
	}
}

func (m *Meter) advance(frame Arrival) {
	elapsed := frame.At - m.last.At
	if m.awaitingKey {
		m.awaitingKey = !frame.Key
		m.keyInterval = frame.At - m.first.At
		if !frame.Stamped { // A pause is not to pass for the camera's rate.
			m.keyInterval = min(m.keyInterval, max(m.history.period(), MaxAge/2))
		}
	}
	var gained time.Duration
	advanced := frame.Stamp - m.last.Stamp
	if frame.Stamped && m.last.Stamped && advanced != 0 && advanced > -maxStep && advanced < elapsed+m.lag+maxStep {
		gained = m.followStamps(elapsed, advanced)
	} else {
		gained = m.followRate(elapsed)
	}
	m.gain = min(maxGain, max(0, m.gain+gained-elapsed))
}

// followStamps compares with the promptest frame so far. It returns how much prompter this one is.
func (m *Meter) followStamps(elapsed, advanced time.Duration) time.Duration {
	lag := m.lag + elapsed - advanced
	if m.start.RealTime {
		lag -= elapsed / clockError
	}
	m.lag = max(0, lag)
	m.madeUp += m.lag - lag
	if advanced > 0 && (m.step == 0 || advanced < 2*m.step) { // A longer one skips frames.
		m.step = advanced
	}
	return m.lag - lag
}

// followRate takes each frame to be one usual period after the last.
// It returns how much sooner than any camera's this one came.
func (m *Meter) followRate(elapsed time.Duration) time.Duration {
	h := m.history
	period := h.period()
	if catchingUp := m.lag > 2*period && elapsed < period/2; !catchingUp {
		h.intervals[h.intervalCount%len(h.intervals)] = elapsed
		h.intervalCount++
	}
	m.lag = max(0, m.lag+elapsed-period)
	m.doubt += elapsed / doubtShare
	return max(0, shortestPeriod-elapsed)
}
