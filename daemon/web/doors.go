package web

import (
	"context"

	"facegate/daemon/fleet"
)

// Fleet is what a publisher knows of its doors.
type Fleet interface {
	Status() fleet.Status
	Forget(ctx context.Context, door string) error
}
