package kiosk

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
)

// Config says where the kiosk's page is served.
type Config struct {
	Listen string `yaml:"listen"` // empty: there is no kiosk
	Camera string `yaml:"camera"` // empty: the first
}

// Validate keeps the page on this machine, as it shows the camera with no login.
func (c Config) Validate() error {
	if c.Listen == "" {
		return nil
	}
	host, port, _ := net.SplitHostPort(c.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || !isLoopback(host) {
		return fmt.Errorf(`listen: %q is not a loopback address and port, such as "127.0.0.1:8422"`, c.Listen)
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
