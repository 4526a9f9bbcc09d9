// Package console runs a fleet's publisher as a service. It publishes each change, follows the
// doors' state, collects their audit records into one log, and shows their cameras.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/fleet"
	"facegate/daemon/health"
	"facegate/internal/event"
	"facegate/internal/wake"
	"facegate/models"
)

const (
	renewalInterval = time.Hour
	// statusInterval bounds how late the status shows what no message announces, such as a list growing old.
	statusInterval = 10 * time.Second
	// statusPause lets one update serve the reports of many doors.
	statusPause = 200 * time.Millisecond
)

// A Console is safe for concurrent use.
type Console struct {
	dir       string
	client    *broker.Client
	publisher *fleet.Publisher
	monitor   *fleet.Monitor
	caller    *fleet.Caller
	history   *history // nil without a log

	changed wake.Signal
	status  atomic.Pointer[fleet.Status]
	failure atomic.Pointer[error] // of the last try to publish

	mutex sync.Mutex
	doors map[string]*door
}

// New uses the fleet's keys in dir, and a client without a door id. It adds the doors' records to
// log, unless that is nil.
func New(dir string, client *broker.Client, log *audit.Log) (*Console, error) {
	if client == nil {
		return nil, errors.New("a fleet needs a broker")
	}
	c := &Console{dir: dir, client: client, monitor: fleet.NewMonitor(dir, client), changed: wake.New()}
	c.doors = map[string]*door{}
	c.status.Store(&fleet.Status{Doors: []fleet.DoorStatus{}, Unpublished: []event.Person{}})
	c.failure.Store(new(error))
	if log != nil {
		c.history = openHistory(dir, log)
	}
	var err error
	if c.publisher, err = fleet.NewPublisher(dir, client); err != nil {
		return nil, err
	}
	c.publisher.Source = fleet.SourceGallery
	c.caller, err = fleet.NewCaller(dir, client)
	return c, err
}

// Run works until ctx ends. It calls source.Watch.
func (c *Console) Run(ctx context.Context, source fleet.Source) {
	var running sync.WaitGroup
	running.Go(func() {
		c.publisher.Serve(ctx, watchedSource{Source: source, changed: c.changed}, renewalInterval, func(err error) {
			c.failure.Store(&err)
			c.changed.Send()
		})
	})
	running.Go(func() { c.keepStatus(ctx, source) })
	running.Go(func() { c.followDoors(ctx) })
	running.Wait()
}

// A watchedSource also wakes the status, which must show a change that cannot be published.
type watchedSource struct {
	fleet.Source
	changed wake.Signal
}

func (s watchedSource) Watch(ctx context.Context, onChange func(*models.Model)) {
	s.Source.Watch(ctx, func(model *models.Model) {
		onChange(model)
		s.changed.Send()
	})
}

func (c *Console) keepStatus(ctx context.Context, source fleet.Source) {
	for {
		model, fault := fleet.ModelOf(source)
		status, err := c.monitor.Status(ctx, model)
		if err != nil {
			status = c.Status()
		}
		if err := cmp.Or(fault, err); err != nil {
			status.Fault = err.Error()
		}
		c.status.Store(&status)
		select {
		case <-c.changed:
		case <-time.After(statusInterval):
		case <-ctx.Done():
		}
		select {
		case <-time.After(statusPause):
		case <-ctx.Done():
			return
		}
	}
}

// Status is the fleet's state as of a moment ago. It does not block, and the caller must not change it.
func (c *Console) Status() fleet.Status { return *c.status.Load() }

// Forget drops a door that is gone for good from the status.
func (c *Console) Forget(ctx context.Context, door string) error {
	defer c.changed.Send()
	return fleet.Forget(ctx, c.dir, door)
}

// BrokerDown is the one problem to report while the console has no connection.
var BrokerDown = health.Problem{
	Code:    health.BrokerDown.Code,
	Message: "The MQTT broker cannot be reached, so no change reaches the doors, and their state is unknown.",
	Remedy:  health.BrokerDown.Remedy,
}

// Problems says what is wrong with the fleet, without anybody's name. It does not block. What is
// wrong at a door alone is a notice.
func (c *Console) Problems() (problems []health.Problem) {
	const remedy = "Run `sudo facegate fleet status` for the details."
	status := c.Status()
	if *c.failure.Load() != nil || status.Fault != "" {
		problems = append(problems, health.Problem{
			Code: "fleet_not_published", Message: "Changes do not reach the doors, and their lists are not renewed.",
			Remedy: "Check the gallery, the broker and its ACL. " + remedy,
		})
	}
	for _, door := range status.Doors {
		add := func(code, message, remedy string, notice bool) {
			message = fmt.Sprintf("The door %q %s.", door.Door, message)
			problems = append(problems, health.Problem{Code: code, Message: message, Remedy: remedy, Notice: notice})
		}
		if len(door.Honours) > 0 {
			add("fleet_revocation_pending", "may still let in somebody who has lost access", remedy, false)
		}
		switch {
		case !door.Online:
			add("door_offline", "is offline", "Check its power and network, or forget it if it is gone.", true)
		case door.Stale || door.Problem != "":
			add("door_degraded", "reports a problem", remedy, true)
		case c.silent(door.Door):
			add("door_silent", "does not reply, so its history may have gaps and its cameras cannot be used",
				"Upgrade it, and give the broker this release's ACL.", true)
		}
	}
	return problems
}
