package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"facegate/daemon/fleet/fleetpb"
	"facegate/daemon/pipeline"
	"facegate/detect"
)

// frameInterval keeps a camera that is being watched from loading the broker.
const frameInterval = 200 * time.Millisecond

// A frameInfo is a pipeline.View less its picture.
type frameInfo struct {
	View pipeline.View `json:"view"`
	Zone detect.Zone   `json:"zone"`
}

// Names lists the cameras of the doors that are online, each as door/camera.
func (c *Console) Names() (names []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, id := range slices.Sorted(maps.Keys(c.doors)) {
		if _, online := c.monitor.Door(id); online {
			for _, camera := range c.doors[id].cameras {
				names = append(names, id+"/"+camera)
			}
		}
	}
	return names
}

// Zone is where faces count in a camera's frames, as of the last one.
func (c *Console) Zone(name string) detect.Zone {
	id, camera, _ := strings.Cut(name, "/")
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if d := c.doors[id]; d != nil {
		return cmp.Or(d.zones[camera], detect.WholeFrame)
	}
	return detect.WholeFrame
}

// Watch fetches a camera's frames until ctx ends or its door fails, and then closes the channel.
func (c *Console) Watch(ctx context.Context, name string) (<-chan pipeline.View, error) {
	view, err := c.frame(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("camera %s: %w", name, err)
	}
	views := make(chan pipeline.View)
	go func() {
		defer close(views)
		pace := rate.NewLimiter(rate.Every(frameInterval), 1)
		for err := error(nil); err == nil; view, err = c.frame(ctx, name) {
			select {
			case views <- view:
			case <-ctx.Done():
			}
			if pace.Wait(ctx) != nil {
				return
			}
		}
	}()
	return views, nil
}

// VisitPicture finds none: a visit's picture stays at its door.
func (c *Console) VisitPicture(string) ([]byte, bool) { return nil, false }

func (c *Console) frame(ctx context.Context, name string) (pipeline.View, error) {
	id, camera, _ := strings.Cut(name, "/")
	if !slices.Contains(c.Names(), name) {
		return pipeline.View{}, errors.New("no door that is online has it")
	}
	reply, err := c.caller.Call(ctx, &fleetpb.Request{Door: id, Question: &fleetpb.Request_FrameOf{FrameOf: camera}})
	if err != nil {
		return pipeline.View{}, err
	}
	var info frameInfo
	if err := json.Unmarshal(reply.View, &info); err != nil {
		return pipeline.View{}, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if d := c.doors[id]; d != nil && info.Zone.Validate() == nil {
		d.zones[camera] = info.Zone
	}
	info.View.JPEG = reply.Jpeg
	return info.View, nil
}
