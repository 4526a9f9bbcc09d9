// Package doctor checks a door's set-up, and says how to fix what is wrong. It
// changes no file, and publishes nothing that could open a door.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"

	"facegate/daemon/config"
	"facegate/internal/people/access"
	"facegate/internal/secret"
)

// Grade says how bad a finding is.
type Grade string

// The grades of a finding.
const (
	OK      Grade = "ok"
	Warning Grade = "warn" // the door works, but not as well or as safely as it could
	Failure Grade = "FAIL" // the door does not work
)

// Finding is the result of one check.
type Finding struct {
	Grade   Grade
	Subject string
	Detail  string
	Remedy  string // empty if Grade is OK
}

func ok(subject, detail string) Finding { return Finding{Grade: OK, Subject: subject, Detail: detail} }

func warning(subject, detail, remedy string) Finding {
	return Finding{Grade: Warning, Subject: subject, Detail: detail, Remedy: remedy}
}

func failure(subject, detail, remedy string) Finding {
	return Finding{Grade: Failure, Subject: subject, Detail: detail, Remedy: remedy}
}

// Examine checks the set-up that the flags describe.
func Examine(ctx context.Context, flags config.Flags) []Finding {
	settings, err := flags.Load()
	if err != nil {
		remedy := "correct that setting"
		if denied(err) {
			remedy = "run doctor with sudo"
		}
		return []Finding{failure("config", err.Error(), remedy)}
	}
	source := settings.File
	if source == "" {
		source = "no file, so the defaults"
	}
	user := daemonAccount(settings)
	if user.service {
		useServiceEnvironment()
	}
	role := fmt.Sprintf("door %q", settings.Door)
	if settings.Fleet.Publisher {
		role = "a fleet's publisher"
	}
	// These two wait on the network, so they wait together.
	broker := make(chan []Finding)
	go func() { broker <- checkBroker(ctx, settings) }()
	cameras := checkCameras(ctx, settings)
	return slices.Concat(
		[]Finding{ok("config", source+"; "+role)},
		cameras, checkNetworks(settings), checkPeople(settings), <-broker, checkHardware(ctx, settings, user),
		checkPermissions(settings, user), []Finding{checkClock()}, checkDaemon(ctx, settings),
	)
}

func checkClock() Finding {
	if !access.ClockSet() {
		return warning("clock",
			"not set by a time server or a battery, so people with time limits are refused, and events may look "+
				"expired",
			"sudo timedatectl set-ntp true, and check that a time server can be reached")
	}
	return ok("clock", "set")
}

// Write prints the findings with secrets masked, and returns how many are failures.
func Write(to io.Writer, findings []Finding) (failures int) {
	to = secret.Writer(to)
	for _, f := range findings {
		fmt.Fprintf(to, "%-4s  %s: %s\n", f.Grade, f.Subject, f.Detail)
		if f.Remedy != "" {
			fmt.Fprintf(to, "      to mend: %s\n", f.Remedy)
		}
		if f.Grade == Failure {
			failures++
		}
	}
	return failures
}
