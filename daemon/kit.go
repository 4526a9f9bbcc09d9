package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/internal/enrol"
	"facegate/internal/secret"
)

// A kit is a config and what it names on disk, loaded. It holds no camera, port or lock,
// so a reload can get a new one ready while the old one is in use.
type kit struct {
	config  config.Config
	library *enrol.Store // nil in a fleet
	eyes    []eyes       // one for each camera
}

// eyes are the networks of one pipeline, which cannot be shared between goroutines.
type eyes struct {
	detector *detect.Detector
	liveness *detect.Liveness // nil if the check is off
}

func (d *daemon) load(ctx context.Context) (*kit, error) {
	c, err := d.Flags.Load()
	if err != nil {
		return nil, err
	}
	if c.Recording() {
		c = forRecording(c, d.Flags)
	}
	k := &kit{config: c}
	if !c.Fleet.Enabled() {
		if k.library, err = enrol.OpenStore(ctx, c.Store()); err != nil {
			return nil, err
		}
	}
	for range c.Cameras {
		if err := k.addEyes(); err != nil {
			k.close()
			return nil, err
		}
	}
	switch liveness := k.eyes[0].liveness; {
	case liveness == nil:
		slog.Warn("liveness is off: a photo of an enrolled person opens the door")
	case !liveness.Available():
		slog.Warn("nobody will be granted, as the liveness models are missing; run: facegate models fetch")
	}
	return k, nil
}

// forRecording takes away everything through which a video file could reach the real door.
func forRecording(c config.Config, flags config.Flags) config.Config {
	if flags.Broker == "" && c.Broker.URL != "" {
		slog.Info("not publishing: a video file's events go to a broker only with --broker")
	}
	c.Broker.URL, c.Audit.Dir, c.Fleet.KeyFile = flags.Broker, "", ""
	return c
}

func (k *kit) addEyes() error {
	detector, err := detect.Open(k.config.Models)
	if err != nil {
		return err
	}
	e := eyes{detector: detector}
	if k.config.Visits.Liveness != visit.LivenessOff {
		e.liveness, err = detect.OpenLiveness(k.config.Models)
	}
	k.eyes = append(k.eyes, e)
	return err
}

// loadReplacement also finds what would keep the kit from starting, before the old one is stopped for it.
func (d *daemon) loadReplacement(ctx context.Context, old *kit) (*kit, error) {
	k, err := d.load(ctx)
	if err != nil {
		return nil, err
	}
	if err = k.checkSecrets(ctx); k.config.Recording() || old.config.Recording() {
		err = errors.New("a reload cannot change to or from a video file")
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}

func (k *kit) checkSecrets(ctx context.Context) error {
	for i, camera := range k.config.Cameras {
		if file := camera.Capture.PasswordFile; file != "" {
			if _, err := secret.Read(file); err != nil {
				return fmt.Errorf("cameras[%d].password_file: %w", i, err)
			}
		}
	}
	if k.config.Broker.URL == "" {
		return nil
	}
	client, err := broker.Connect(ctx, k.config.Broker, "")
	if err != nil {
		return err
	}
	defer client.Close()
	if k.config.Fleet.Enabled() {
		_, err = fleet.NewFollower(k.config.Fleet, client, k.config.Door, k.config.DataDir, nil)
	}
	return err
}

func (k *kit) close() {
	for _, e := range k.eyes {
		e.detector.Close()
		if e.liveness != nil {
			e.liveness.Close()
		}
	}
	k.eyes = nil
}
