package network

import (
	"context"
	"sync/atomic"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/ffmpeg"
	"facegate/capture/internal/picture"
)

const (
	// queueLength lets several seconds of frames be timed as they arrive, however slow the decoder is.
	queueLength = 256
	// settleTime is how long a new stream is watched for a backlog, which a recording never leaves.
	settleTime = 200 * time.Millisecond
)

// A dialer returns when the camera has agreed to send. The connection's reads fail once ctx ends.
type dialer func(ctx context.Context) (connection, error)

// A connection is read on one goroutine and decoded on another.
type connection interface {
	// start describes how it was opened.
	start() delay.Start
	read() (packet, error)
	// decode takes a packet over. It returns the capture time of the frame that this
	// makes current, if any: the packet's own, unless the codec reorders frames.
	decode(received packet, captured time.Duration, wanted bool) (time.Duration, bool)
	convert(into *picture.Picture) bool
	// indexed reports whether its memory grows with its age.
	indexed() bool
	close()
}

// A packet is one coded frame, or the error that ends a connection.
type packet struct {
	delay.Arrival
	// requested is when a snapshot was asked for, and 0 in a stream.
	requested time.Duration
	still     []byte
	video     ffmpeg.Packet
	err       error
}

// A session reads a connection ahead of the decoder, and measures its delay.
type session struct {
	queue  chan packet
	cancel context.CancelFunc
	// connection is set before answered is, and before the first packet is queued.
	connection connection
	answered   atomic.Bool

	meter    *delay.Meter
	count    int
	estimate delay.Estimate
	// lateSince is 0 while the lag is within lagLimit.
	opened, arrived, lateSince time.Duration
	// irreplaceable is true if the camera has stopped taking connections.
	irreplaceable bool
}

func startSession(dial dialer) *session {
	ctx, cancel := context.WithCancel(context.Background())
	s := &session{queue: make(chan packet, queueLength), cancel: cancel, opened: delay.Now()}
	go func() {
		defer close(s.queue)
		s.queue <- packet{err: s.read(ctx, dial)}
	}()
	return s
}

func (s *session) read(ctx context.Context, dial dialer) error {
	opened, err := dial(ctx)
	if err != nil {
		return err
	}
	s.connection = opened
	s.answered.Store(true)
	for ctx.Err() == nil {
		received, err := opened.read()
		if err != nil {
			return err
		}
		received.At = delay.Now()
		s.queue <- received
	}
	return ctx.Err()
}

// packets never delivers for a nil session.
func (s *session) packets() <-chan packet {
	if s == nil {
		return nil
	}
	return s.queue
}

// close does not wait, since a read may take a moment to notice.
func (s *session) close() {
	if s == nil {
		return
	}
	s.cancel()
	go func() {
		for unused := range s.queue {
			unused.video.Free()
		}
		if s.connection != nil {
			s.connection.close()
		}
	}()
}

// measure estimates a packet's age. The camera is known to be live if an earlier connection has settled.
func (s *session) measure(received packet, history *delay.History, live bool) delay.Estimate {
	if s.meter == nil {
		start := s.connection.start()
		if !live {
			start.Settle = settleTime
		}
		s.meter = delay.NewMeter(history, start)
	}
	if received.requested != 0 {
		s.estimate = delay.Estimate{Margin: received.At - received.requested}
	} else {
		s.estimate = s.meter.Measure(received.Arrival)
	}
	if s.irreplaceable { // The doubt could never be cleared, and would keep the door shut for good.
		s.estimate.Doubt = 0
	}
	s.count++
	s.arrived = received.At
	if s.estimate.Lag <= lagLimit {
		s.lateSince = 0
	} else if s.lateSince == 0 {
		s.lateSince = received.At
	}
	return s.estimate
}
