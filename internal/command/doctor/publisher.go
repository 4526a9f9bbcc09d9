package doctor

import (
	"context"
	"fmt"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/terminal"
)

// checkFleet is for a publisher. It only listens to the doors.
func checkFleet(ctx context.Context, settings config.Config) []Finding {
	const subject = "fleet"
	const details = "see facegate fleet status"
	client, err := broker.Connect(ctx, settings.Broker, "")
	if err != nil {
		return []Finding{failure(subject, err.Error(), broker.Advice(err))}
	}
	defer client.Close()
	status, err := fleet.Inspect(ctx, fleet.PublisherDir(settings.DataDir), client)
	if err != nil {
		return []Finding{failure(subject, err.Error(), "see docs/fleet.md, and run doctor with sudo")}
	}
	const renewedWithin = 2 * time.Hour
	var findings []Finding
	switch err := status.Err(); {
	case status.Sequence == 0:
		findings = append(findings, failure(subject, "nothing has been published", "start facegate"))
	case err != nil:
		findings = append(findings, failure(subject, err.Error(), details))
	case time.Since(status.Issued) > renewedWithin:
		findings = append(findings, failure(subject, "the access list was last renewed at "+
			status.Issued.Local().Format(time.DateTime), "start facegate, and read its log"))
	case len(status.Doors) == 0:
		findings = append(findings, warning(subject, "no door has reported",
			"install the door key on each door, and "+aclRemedy))
	default:
		findings = append(findings,
			ok(subject, fmt.Sprintf("%d of %d doors have the last list", status.Acknowledged(), len(status.Doors))))
	}
	for _, door := range status.Doors {
		switch subject := "door " + terminal.Escape(door.Door); {
		case !door.Online:
			findings = append(findings, warning(subject, "offline",
				"check its power and network, or: facegate fleet forget "+terminal.Escape(quoted(door.Door))))
		case door.Stale:
			findings = append(findings, warning(subject, "it has no list in force, and lets nobody in", details))
		case door.Problem != "":
			findings = append(findings, warning(subject, terminal.Escape(door.Problem),
				"run facegate doctor on that door"))
		}
	}
	return findings
}
