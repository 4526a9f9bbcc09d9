package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/warthog618/go-gpiocdev"
	"golang.org/x/sys/unix"

	"facegate/daemon/config"
	"facegate/daemon/gpio"
	"facegate/daemon/relay"
	"facegate/internal/secret"
)

// checkHardware switches nothing: it takes no line, and sends no request to a relay.
func checkHardware(ctx context.Context, settings config.Config, user account) []Finding {
	return slices.Concat(
		user.checkLine("lock", settings.Lock.Relay.GPIO), checkNetworkRelay(ctx, "lock", settings.Lock.Relay),
		user.checkLine("exit button", settings.Lock.ExitButton),
		user.checkLine("door contact", settings.Lock.DoorContact),
		user.checkLine("light", settings.Light.GPIO), checkNetworkRelay(ctx, "light", settings.Light),
	)
}

func (a account) checkLine(subject string, line gpio.Line) []Finding {
	if line == "" {
		return nil
	}
	device, holder, err := inspectLine(line)
	if err != nil {
		return []Finding{failure(subject, err.Error(),
			"run doctor with sudo, and compare the line's name with those that gpioinfo lists")}
	}
	if holder != "" && holder != "facegate" {
		return []Finding{failure(subject, fmt.Sprintf("the line %s is held by %q", line, holder),
			"choose another line, or stop what holds it")}
	}
	// The service's right to the chip comes from its unit, so only the running service can show it.
	if a.service && holder == "" {
		return []Finding{warning(subject, fmt.Sprintf("the line %s exists, but the service does not hold it", line),
			"start the service; if it runs, install gpio.conf (see docs/lock.md)")}
	}
	if !a.service && denied(may(device, unix.R_OK|unix.W_OK)) {
		return []Finding{failure(subject, fmt.Sprintf("the user %s cannot open %s", a.name, device),
			"sudo usermod -aG gpio "+quoted(a.name)+", and log in again")}
	}
	return []Finding{ok(subject, fmt.Sprintf("the line %s is on %s", line, device))}
}

func inspectLine(line gpio.Line) (device, holder string, err error) {
	name, offset, err := line.Find()
	if err != nil {
		return "", "", err
	}
	chip, err := gpiocdev.NewChip(name)
	if err != nil {
		return "", "", fmt.Errorf("the line %s: %w", line, err)
	}
	defer chip.Close()
	info, err := chip.LineInfo(offset)
	if err != nil {
		return "", "", fmt.Errorf("the line %s: %w", line, err)
	}
	if info.Used {
		holder = cmp.Or(info.Consumer, "the kernel")
	}
	return filepath.Join("/dev", name), holder, nil
}

// checkNetworkRelay shows only the address, as the rest of the URL may be a secret.
func checkNetworkRelay(ctx context.Context, subject string, settings relay.Config) []Finding {
	target, err := url.Parse(settings.URL)
	if settings.URL == "" || err != nil {
		return nil
	}
	if settings.PasswordFile != "" {
		if _, err := secret.Read(settings.PasswordFile); err != nil {
			return []Finding{failure(subject, "password_file: "+err.Error(), "put the relay's password in that file")}
		}
	}
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", address)
	if err != nil {
		return []Finding{failure(subject, err.Error(), "check the relay's power, and its address in url")}
	}
	_ = conn.Close() // nothing was sent
	return []Finding{ok(subject, "the relay at "+target.Host+" can be reached; its login and path are not tried")}
}
