package web

import (
	"context"
	"net/http"
	"slices"

	"facegate/daemon/fleet"
	"facegate/daemon/health"
	"facegate/daemon/web/api"
	"facegate/internal/enrol"
)

// Fleet is what a publisher knows of its doors.
type Fleet interface {
	Status() fleet.Status
	Forget(ctx context.Context, door string) error
}

func (s *server) listDoors(http.ResponseWriter, *http.Request) (any, error) {
	if s.Fleet == nil {
		return nil, enrol.Refuse(enrol.ErrNotFound, "only a fleet's publisher knows of other doors")
	}
	status := s.Fleet.Status()
	answer := api.Doors{Doors: []api.Door{}, Unpublished: status.Unpublished, Fault: status.Fault}
	answer.Connected = !slices.ContainsFunc(s.Health().Problems, func(problem health.Problem) bool {
		return problem.Code == health.BrokerDown.Code
	})
	for _, door := range status.Doors {
		answer.Doors = append(answer.Doors, api.Door{
			Door: door.Door, Online: door.Online && answer.Connected,
			List: status.ListState(door), Model: string(door.Model),
			OldKey: door.Key != "" && door.Key != status.Key, Problem: door.Problem, Honours: door.Honours,
		})
	}
	return answer, nil
}

func (s *server) forgetDoor(_ http.ResponseWriter, r *http.Request) (any, error) {
	id := r.PathValue("door")
	isIt := func(door fleet.DoorStatus) bool { return door.Door == id }
	if s.Fleet == nil || !slices.ContainsFunc(s.Fleet.Status().Doors, isIt) {
		return nil, enrol.Refuse(enrol.ErrNotFound, "there is no door %q", id)
	}
	if err := s.Fleet.Forget(r.Context(), id); err != nil {
		return nil, err
	}
	s.people.Audit(r.Context(), "door", "the door "+id+" forgotten")
	return nil, nil
}
