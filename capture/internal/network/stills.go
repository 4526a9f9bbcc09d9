package network

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/mjpeg"
	"facegate/capture/internal/picture"
)

// stills decodes pictures that stand alone, and only those that are asked for.
type stills struct{ current []byte }

func (s *stills) decode(received packet, captured time.Duration, _ bool) (time.Duration, bool) {
	s.current = received.still
	return captured, true
}

func (s *stills) convert(into *picture.Picture) bool { return mjpeg.Decode(s.current, into) }

func (s *stills) indexed() bool { return false }

func (s *stills) close() {}

type mjpegConnection struct {
	stills
	opening delay.Start
	frames  *mjpeg.Reader
	count   int
	// snapshots takes over if the body ends after one picture.
	snapshots snapshots
}

func (h *httpCamera) openMJPEG(ctx context.Context, body io.Reader, opening delay.Start) connection {
	opening.RealTime = true
	return &mjpegConnection{opening: opening, frames: mjpeg.NewReader(body), snapshots: snapshots{camera: h, ctx: ctx}}
}

func (c *mjpegConnection) start() delay.Start { return c.opening }

func (c *mjpegConnection) read() (packet, error) {
	frame, err := c.frames.Next()
	if c.count == 1 && errors.Is(err, io.EOF) {
		return c.snapshots.read()
	}
	c.count++
	return packet{Arrival: delay.Arrival{Stamp: frame.Time, Stamped: frame.Timed, Key: true}, still: frame.Data}, err
}

// snapshotTries lets a busy camera drop a request now and then.
const snapshotTries = 3

// snapshots asks again and again for one picture.
type snapshots struct {
	stills
	camera *httpCamera
	ctx    context.Context
	// first came with the connection, and is empty once it has been read.
	first     packet
	requested time.Duration
}

func (h *httpCamera) openSnapshots(ctx context.Context, body io.Reader, requested time.Duration) (connection, error) {
	still, err := readSnapshot(body)
	return &snapshots{camera: h, ctx: ctx, first: packet{still: still, requested: requested}}, err
}

func readSnapshot(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, mjpeg.MaxBytes))
	if err != nil {
		return nil, err
	}
	if sniffed := http.DetectContentType(data); sniffed != "image/jpeg" && strings.HasPrefix(sniffed, "image/") {
		return data, nil
	}
	frames := mjpeg.NewReader(bytes.NewReader(data))
	first, err := frames.Next()
	if err != nil {
		return nil, errors.New("the snapshot is not a whole picture")
	}
	// A photo may have a preview or two appended.
	for range 3 {
		if _, err := frames.Next(); err != nil {
			return first.Data, nil
		}
	}
	return nil, fault.ErrRecording
}

func (s *snapshots) start() delay.Start { return delay.Start{} }

func (s *snapshots) read() (received packet, err error) {
	if received = s.first; received.still != nil {
		s.first = packet{}
		return received, nil
	}
	for range snapshotTries {
		if err = s.awaitDemand(); err != nil {
			break
		}
		if received, err = s.fetch(); err == nil || errors.Is(err, errLogin) {
			break
		}
	}
	return received, err
}

// awaitDemand spares the camera the requests for pictures that would not be used.
func (s *snapshots) awaitDemand() error {
	for wait := s.requested + s.camera.Interval - delay.Now(); ; wait = s.camera.Interval / 2 {
		select {
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-time.After(wait):
		}
		if now := delay.Now(); s.camera.Demand.Wanted(now) || now-s.requested >= s.camera.IdleInterval {
			s.requested = now
			return nil
		}
	}
}

func (s *snapshots) fetch() (packet, error) {
	response, requested, err := s.camera.get(s.ctx)
	if err != nil {
		return packet{}, err
	}
	defer response.Body.Close()
	still, err := readSnapshot(response.Body)
	return packet{still: still, requested: requested}, err
}
