// Package web serves the door's page and the API behind it, to browsers that have logged in
// and to commands on the same machine.
package web

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"
)

// Config says where the page listens.
type Config struct {
	// Listen is host:port, or empty for no page. Any address beyond loopback is served over TLS only.
	Listen string `yaml:"listen"`
	// CertFile and KeyFile replace the self-signed certificate, and turn TLS on for loopback too.
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// DefaultConfig serves the page to this machine only.
func DefaultConfig() Config { return Config{Listen: "127.0.0.1:8420"} }

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	if (c.CertFile == "") != (c.KeyFile == "") {
		return errors.New("cert_file and key_file must be given together")
	}
	if c.Listen == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(c.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf(
			`listen: %q is not an address and port, such as "127.0.0.1:8420", or ":8420" for the whole network`,
			c.Listen)
	}
	return nil
}

// loopback reports whether only this machine can reach the page.
func (c Config) loopback() bool {
	host, _, _ := net.SplitHostPort(c.Listen)
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

func (c Config) encrypted() bool { return c.CertFile != "" || !c.loopback() }

// url is the address to open in a browser.
func (c Config) url() string {
	host, port, _ := net.SplitHostPort(c.Listen)
	if addr, _ := netip.ParseAddr(host); host == "" || addr.IsUnspecified() {
		host = networkName()
	}
	if c.encrypted() {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Directions tells a person how to reach the page.
func (c Config) Directions(stateDir string) string {
	switch {
	case c.Listen == "":
		return "The page is off, as web.listen is empty in the config."
	case c.loopback():
		return "Open " + c.url() + ` on this computer. ` +
			`For a phone, set web.listen to ":8420" in the config, and restart facegate.`
	case c.CertFile != "":
		return "Open " + c.url()
	}
	certificate, err := c.certificate(stateDir, time.Now())
	if err != nil {
		return "The page has no certificate: " + err.Error()
	}
	return "Open " + c.url() +
		"\nThe browser will warn about its certificate. Go on if the SHA-256 fingerprint is\n" +
		fingerprint(certificate)
}
