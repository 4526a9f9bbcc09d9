package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/daemon/health"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/internal/enrol"
	"facegate/internal/secret"
	"facegate/internal/signature"
	"facegate/models/builtin"
	"facegate/recognize"
)

// lightWait lets a lamp come on, and a camera leave its night mode.
const lightWait = 5 * time.Second

// resources are a config and what it names on disk, loaded. They hold no camera, port or lock,
// so a reload can prepare new ones while the old ones are in use.
type resources struct {
	config     config.Config
	store      *enrol.Store  // nil in a fleet
	signingKey signature.Key // empty without one
	params     *recognize.Params
	liveness   *liveness.Checker  // nil if the check is off
	detectors  []*detect.Detector // one for each camera
	problems   []health.Problem   // those that last until the next reload
}

func (d *daemon) load(ctx context.Context) (*resources, error) {
	c, err := d.Flags.Load()
	if err != nil {
		return nil, err
	}
	if c.Recording() {
		c = forRecording(c, d.Flags)
	}
	if c.Light.Enabled() || c.Broker.URL != "" {
		c.Visits.WaitForLight = lightWait
	}
	r := &resources{config: c}
	if r.signingKey, err = signature.Load(c.SigningKeyFile); err != nil {
		return nil, fmt.Errorf("signing_key_file: %w", err)
	}
	if r.store, err = d.openStore(ctx, c); err != nil {
		return nil, err
	}
	if err := r.openNetworks(); err != nil {
		r.close()
		return nil, err
	}
	for _, problem := range r.problems {
		slog.Warn(problem.Message, "remedy", problem.Remedy)
	}
	return r, nil
}

// openStore keeps the running store over a reload if it can, so that an import is not started again.
func (d *daemon) openStore(ctx context.Context, c config.Config) (*enrol.Store, error) {
	if c.Fleet.Enabled() {
		return nil, nil
	}
	if in := d.instance.Load(); in != nil && in.resources.store != nil && in.resources.config.Store() == c.Store() {
		in.resources.store.Refresh()
		return in.resources.store, nil
	}
	return enrol.OpenStore(ctx, c.Store())
}

// forRecording takes away everything through which a video file could reach the real door.
func forRecording(c config.Config, flags config.Flags) config.Config {
	if flags.Broker == "" && c.Broker.URL != "" {
		slog.Info("not publishing: a video file's events go to a broker only with --broker")
	}
	c.Broker.URL = flags.Broker
	c.Audit.Dir = ""
	c.Fleet.KeyFile = ""
	c.Lock = config.Default().Lock
	c.Light = config.Default().Light
	return c
}

func (r *resources) openNetworks() (err error) {
	for range r.config.Cameras {
		detector, err := detect.Open(r.config.Models)
		if err != nil {
			return err
		}
		r.detectors = append(r.detectors, detector)
	}
	if r.params, err = builtin.Open(r.config.Models); err != nil {
		return err
	}
	if r.params.Verifier == nil {
		r.problems = append(r.problems, health.VerifierMissing)
	}
	if r.config.Fleet.Publisher {
		return nil
	}
	if r.config.Visits.Liveness == visit.LivenessOff {
		r.problems = append(r.problems, health.LivenessOff)
		return nil
	}
	if r.liveness, err = liveness.Open(r.config.Models); err == nil && !r.liveness.Available() {
		r.problems = append(r.problems, health.LivenessMissing)
	}
	return err
}

// loadReplacement also checks what would keep the new instance from starting, before the old one is stopped.
func (d *daemon) loadReplacement(ctx context.Context, old *resources) (*resources, error) {
	r, err := d.load(ctx)
	if err != nil {
		return nil, err
	}
	err = r.checkSecrets(ctx)
	if r.config.Recording() || old.config.Recording() {
		err = errors.New("a reload cannot change to or from a video file")
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *resources) checkSecrets(ctx context.Context) error {
	for i, camera := range r.config.Cameras {
		if file := camera.Capture.PasswordFile; file != "" {
			if _, err := secret.Read(file); err != nil {
				return fmt.Errorf("cameras[%d].password_file: %w", i, err)
			}
		}
	}
	if r.config.Broker.URL == "" {
		return nil
	}
	client, err := broker.Connect(ctx, r.config.Broker, "")
	if err != nil {
		return err
	}
	defer client.Close()
	if r.config.Fleet.Enabled() {
		_, err = fleet.NewFollower(r.config.Fleet, client, r.config.Door, r.config.DataDir, nil)
	}
	return err
}

func (r *resources) close() {
	for _, detector := range r.detectors {
		detector.Close()
	}
	r.detectors = nil
}
