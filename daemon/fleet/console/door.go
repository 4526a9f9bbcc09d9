package console

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/fleet"
	"facegate/daemon/fleet/fleetpb"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/retry"
	"facegate/internal/wake"
)

const (
	// maxDoors bounds what a broker without an ACL can make the console hold.
	maxDoors = 20_000
	// pollInterval bounds how long a door's last record stays missing if the broker dropped it.
	pollInterval = 10 * time.Minute
)

// A door is what the console knows of one. The console's mutex guards all but the signal.
type door struct {
	due     wake.Signal // to ask it for its records
	silent  bool        // it did not reply last time
	cameras []string
	zones   map[string]detect.Zone // of the cameras that have sent a frame
}

// followDoors runs a goroutine for each door that has reported, until ctx ends.
func (c *Console) followDoors(ctx context.Context) {
	var running sync.WaitGroup
	defer c.caller.Listen()()
	if c.history != nil {
		running.Go(func() { c.history.keepSaved(ctx) })
		defer c.client.Subscribe(event.Topics("+").Audit(), c.receive)()
	}
	defer c.monitor.Listen(func(id string) {
		c.changed.Send()
		member, _ := c.monitor.Door(id)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.doors[id] == nil && member && len(c.doors) < maxDoors && ctx.Err() == nil {
			d := &door{due: wake.New(), zones: map[string]detect.Zone{}}
			c.doors[id] = d
			running.Go(func() { c.poll(ctx, id, d) })
		}
		// The door or the console may have been away.
		if d := c.doors[id]; d != nil {
			c.history.doubt(id)
			d.due.Send()
		}
	})()
	<-ctx.Done()
	c.mutex.Lock() // waits for a handler that is starting a goroutine
	clear(c.doors)
	c.mutex.Unlock()
	running.Wait()
}

// receive takes a record as its door forwards it.
func (c *Console) receive(message broker.Message) {
	id := fleet.DoorOf(message.Topic)
	c.mutex.Lock()
	d := c.doors[id]
	c.mutex.Unlock()
	if d != nil && !c.history.addLive(id, message.Payload) {
		d.due.Send()
	}
}

func (c *Console) poll(ctx context.Context, id string, d *door) {
	backoff := retry.New(time.Second, pollInterval)
	var next <-chan time.Time
	for failures := 0; ; {
		select {
		case <-d.due:
		case <-next:
		case <-ctx.Done():
			return
		}
		if _, online := c.monitor.Door(id); !online {
			continue
		}
		err := c.catchUp(ctx, id, d)
		if err == nil {
			failures = 0
			backoff.Reset()
			next = time.After(pollInterval)
		} else {
			failures++
			next = backoff.After()
		}
		// One request is easily lost while a door starts.
		if failures == 2 && ctx.Err() == nil {
			slog.Warn("cannot fetch a door's audit records", "door", id, "error", err)
		}
		c.mutex.Lock()
		d.silent = failures >= 2 && errors.Is(err, fleet.ErrNoReply)
		c.mutex.Unlock()
	}
}

// catchUp fetches the records that the console may lack, a batch at a time.
func (c *Console) catchUp(ctx context.Context, id string, d *door) error {
	for more := true; more; {
		question := &fleetpb.Request_RecordsAfter{RecordsAfter: c.history.after(id)}
		reply, err := c.caller.Call(ctx, &fleetpb.Request{Door: id, Question: question})
		if err != nil {
			return err
		}
		c.mutex.Lock()
		d.cameras = reply.Cameras
		c.mutex.Unlock()
		if more, err = c.history.addBatch(ctx, id, reply); err != nil {
			return err
		}
	}
	return nil
}

func (c *Console) silent(id string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.doors[id] != nil && c.doors[id].silent
}
