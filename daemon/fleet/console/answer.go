package console

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/fleet"
	"facegate/daemon/fleet/fleetpb"
	"facegate/daemon/pipeline"
	"facegate/detect"
)

// Cameras are a door's own.
type Cameras interface {
	Names() []string
	Zone(camera string) detect.Zone
	Watch(ctx context.Context, camera string) (<-chan pipeline.View, error)
}

// Answer makes a door give the console its records and frames. Call it before the follower runs. log may be nil.
func Answer(follower *fleet.Follower, log *audit.Log, cameras Cameras) {
	follower.Handle(func(ctx context.Context, request *fleetpb.Request) (*fleetpb.Reply, error) {
		switch question := request.Question.(type) {
		case *fleetpb.Request_RecordsAfter:
			return answerRecords(log, question.RecordsAfter, cameras)
		case *fleetpb.Request_FrameOf:
			return answerFrame(ctx, cameras, question.FrameOf)
		}
		return nil, errors.New("this door's release does not know that request")
	})
}

func answerRecords(log *audit.Log, after uint64, cameras Cameras) (*fleetpb.Reply, error) {
	reply := &fleetpb.Reply{Cameras: cameras.Names(), LastRecord: after + 1}
	if log == nil {
		return reply, nil
	}
	lines, last, err := log.After(after)
	reply.LastRecord = last
	for _, line := range lines {
		reply.Records = append(reply.Records, line.JSON)
	}
	return reply, err
}

func answerFrame(ctx context.Context, cameras Cameras, camera string) (*fleetpb.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	views, err := cameras.Watch(ctx, camera)
	if err != nil {
		return nil, err
	}
	view, sent := <-views
	if !sent {
		return nil, errors.New("the camera sends no pictures")
	}
	reply := &fleetpb.Reply{Jpeg: view.JPEG}
	view.JPEG = nil
	reply.View, err = json.Marshal(frameInfo{View: view, Zone: cameras.Zone(camera)})
	return reply, err
}
