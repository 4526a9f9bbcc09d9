package daemon

import (
	"context"
	"time"

	"facegate/capture"
	"facegate/daemon/fleet/console"
	"facegate/daemon/health"
	"facegate/internal/event"
	"facegate/internal/people/access"
)

// health must never wait for a disk, a camera or the broker: the watchdog is fed from it.
func (d *daemon) health() health.Report {
	report := health.Report{Progressing: true, Cameras: map[string]bool{}}
	in := d.instance.Load()
	if in == nil {
		report.Add(health.Starting)
		return report
	}
	in.reportCameras(&report)
	in.reportOutputs(&report)
	in.reportRelays(&report)
	in.reportPeople(&report)
	report.Add(in.resources.problems...)
	if d.door.OnAlert(capture.Now()) {
		report.Add(health.OnAlert)
	}
	if d.reloadRefused.Load() {
		report.Add(health.ReloadRefused)
	}
	return report
}

func (in *instance) reportCameras(report *health.Report) {
	for _, camera := range in.cameras {
		state := camera.health.Load()
		report.Cameras[camera.name] = state.Online
		if !state.Online {
			report.Add(health.CameraOffline(camera.name, state.Cause, state.Remedy))
		} else {
			in.reportPicture(report, camera)
		}
		if !camera.Progressing() {
			report.Progressing = false
			report.Add(health.CameraStuck(camera.name))
		}
	}
}

func (in *instance) reportPicture(report *health.Report, camera *camera) {
	picture := camera.PictureStatus()
	if turn := picture.Framing.Rotation; turn != 0 {
		_, rotate := in.CameraSetup(camera.name)
		report.Add(health.CameraTurned(camera.name, (rotate+turn)%360))
	}
	if picture.Framing.TooSmall {
		report.Add(health.FacesTooSmall(camera.name))
	}
	if picture.Delayed {
		report.Add(health.CameraDelayed(camera.name))
	}
	if (picture.NoColour || picture.TooDark) && in.resources.liveness != nil {
		problem := health.NoColour(camera.name)
		problem.Notice = in.outputs.light != nil // the next known face switches it on
		report.Add(problem)
	}
}

func (in *instance) reportOutputs(report *health.Report) {
	report.Undelivered = in.outputs.Stats().Undelivered
	broker := in.outputs.broker
	if broker != nil {
		report.Broker = new(broker.Connected())
	}
	switch {
	case broker == nil && !in.outputs.lock.HasRelay():
		report.Add(health.NoOutput)
	case broker == nil:
	case in.console != nil && *report.Broker:
		report.Add(in.console.Problems()...)
	case in.console != nil:
		report.Add(console.BrokerDown)
	case !*report.Broker:
		report.Add(health.BrokerDown)
	case broker.Problem() != nil:
		report.Add(health.BrokerDrops)
	}
	if log := in.outputs.audit; in.resources.config.Audit.Dir != "" && (log == nil || log.Fault() != nil) {
		report.AuditFailing = true
		report.Add(health.AuditFailing)
	}
}

func (in *instance) reportRelays(report *health.Report) {
	relayFault, switchFault := in.outputs.lock.Faults()
	report.AddFault(health.LockFailing, relayFault)
	report.AddFault(health.SwitchFailing, switchFault)
	report.AddFault(health.PINFailing, in.guesses.Fault())
	if in.outputs.lock.HeldOpen() {
		report.Add(health.HeldOpen)
	}
	if light := in.outputs.light; light != nil {
		report.AddFault(health.LightFailing, light.Fault())
	}
}

// reportPeopleSource reports whether the gallery or the fleet has a fault, which then explains any refusals.
func (in *instance) reportPeopleSource(report *health.Report) (faulty bool) {
	if store := in.resources.store; store != nil {
		state := store.Health()
		report.AddFault(health.GalleryFailing, state.Fault)
		report.AddFault(health.ModelFailing, state.Warning)
		if state.Problems > 0 {
			report.Add(health.PeopleDisabled(state.Problems))
		}
		if state.Held > 0 {
			report.Add(health.PhotosHeld(state.Held))
		}
		return state.Fault != nil
	}
	faults := in.follower.Problems()
	for _, fault := range faults {
		report.Add(health.Fleet(fault))
	}
	return len(faults) > 0
}

// shareHealth tells Home Assistant and the fleet's publisher of the door's faults, until ctx ends.
func (in *instance) shareHealth(ctx context.Context, read func() health.Report) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			report := read()
			in.outputs.Health(report)
			if in.follower != nil {
				in.follower.SetHealth(report.Faults())
			}
		case <-ctx.Done():
			return
		}
	}
}

func (in *instance) reportPeople(report *health.Report) {
	report.People = len(in.people())
	if !in.reportPeopleSource(report) && in.console == nil {
		report.Add(in.accessProblems()...)
	}
}

// accessProblems asks the rules that a visit would meet, so that it cannot disagree with the door.
func (in *instance) accessProblems() []health.Problem {
	refusals := in.refusals()
	switch {
	case len(refusals) == 0:
		return []health.Problem{health.NobodyEnrolled}
	case refusals[event.ReasonClockUnset]:
		return []health.Problem{health.ClockUnset}
	case !anybodyHasAccess(refusals):
		return []health.Problem{health.NobodyAllowed}
	}
	return nil
}

// refusals is the set of answers that the enrolled would get now. It stops early if all is plainly well.
func (in *instance) refusals() map[string]bool {
	refusals := map[string]bool{}
	people := in.people()
	for i := range people {
		if len(people[i].Photos) > 0 {
			refusals[in.refusal(&people[i])] = true
		}
		if refusals[""] && access.ClockSet() {
			break
		}
	}
	return refusals
}

func anybodyHasAccess(refusals map[string]bool) bool {
	return refusals[""] || refusals[event.ReasonOutOfHours]
}

// inService reports whether a visitor could get in: somebody has access, and a grant would reach the lock.
func (in *instance) inService() bool {
	canOpen := true
	if client := in.outputs.broker; in.outputs.lock.HasRelay() {
		canOpen = in.outputs.lock.Usable()
	} else if client != nil {
		canOpen = client.Connected() && client.Problem() == nil
	}
	checker := in.resources.liveness
	return canOpen && (checker == nil || checker.Available()) && anybodyHasAccess(in.refusals())
}
