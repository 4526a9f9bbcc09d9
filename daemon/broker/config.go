package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"facegate/internal/secret"
)

// Config says where the broker is and how to log in.
type Config struct {
	URL          string `yaml:"url"` // empty: no broker
	Username     string `yaml:"username"`
	PasswordFile string `yaml:"password_file"`
	CAFile       string `yaml:"ca_file"` // empty: the system's authorities
	CertFile     string `yaml:"cert_file"`
	KeyFile      string `yaml:"key_file"`
}

// DefaultConfig has no broker.
func DefaultConfig() Config { return Config{} }

// Validate checks the settings against each other. It reads no file.
func (c Config) Validate() error {
	if c.URL == "" {
		return nil
	}
	_, err := c.parse()
	return err
}

// Anonymous is the same broker with no login and no client certificate.
func (c Config) Anonymous() Config {
	e, _ := c.parse()
	if e.tls != nil {
		return Config{URL: "mqtts://" + e.address, CAFile: c.CAFile}
	}
	return Config{URL: "mqtt://" + e.address}
}

// ExposesPassword reports whether a password would leave this machine unencrypted.
func (c Config) ExposesPassword() bool {
	e, _ := c.parse()
	host, _, _ := net.SplitHostPort(e.address)
	return e.tls == nil && c.PasswordFile+e.password != "" && host != "localhost" && !net.ParseIP(host).IsLoopback()
}

// endpoint is what one connection needs.
type endpoint struct {
	address            string
	username, password string
	tls                *tls.Config     // nil: plain TCP
	certificate        tls.Certificate // the client's, or empty
}

var errBadURL = errors.New("url must look like mqtt://host:1883 or mqtts://user:password@host:8883; " +
	"a password with any of / ? # % or a space goes in password_file")

// parse never quotes the URL in an error: a mistyped one may show its password anywhere.
func (c Config) parse() (endpoint, error) {
	text := strings.TrimSpace(c.URL)
	if !strings.Contains(text, "://") {
		text = "mqtt://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/") != "" ||
		strings.ContainsAny(text, "?#") {
		return endpoint{}, errBadURL
	}
	password, _ := parsed.User.Password()
	e := endpoint{username: cmp.Or(parsed.User.Username(), c.Username), password: password}
	if password != "" {
		secret.Hide(password)
	}
	port := parsed.Port()
	switch parsed.Scheme {
	case "mqtt", "tcp":
		port = cmp.Or(port, "1883")
	case "mqtts", "ssl", "tls":
		port = cmp.Or(port, "8883")
		e.tls = &tls.Config{ServerName: parsed.Hostname(), MinVersion: tls.VersionTLS12}
	default:
		return endpoint{}, errors.New("url must start with mqtt:// or mqtts://")
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return endpoint{}, errors.New("the port in url must be from 1 to 65535")
	}
	e.address = net.JoinHostPort(parsed.Hostname(), port)
	return e, c.checkAgainst(e)
}

func (c Config) checkAgainst(e endpoint) error {
	switch {
	case e.tls == nil && c.CAFile+c.CertFile+c.KeyFile != "":
		return errors.New("ca_file, cert_file and key_file need a url that starts with mqtts://")
	case (c.CertFile == "") != (c.KeyFile == ""):
		return errors.New("cert_file and key_file must be given together")
	case c.Username != "" && c.Username != e.username:
		return errors.New("username differs from the user name in url; give it once")
	case c.PasswordFile != "" && e.password != "":
		return errors.New("url has a password and password_file is set; give it once")
	case e.username == "" && c.PasswordFile+e.password != "":
		return errors.New("a password needs a username")
	}
	return nil
}

// load reads the files too. Each connection does so anew, which picks up a
// renewed certificate or password.
func (c Config) load() (endpoint, error) {
	e, err := c.parse()
	if err != nil {
		return endpoint{}, err
	}
	if c.PasswordFile != "" {
		if e.password, err = secret.Read(c.PasswordFile); err != nil {
			return endpoint{}, fmt.Errorf("password_file: %w", err)
		}
	}
	if c.CAFile != "" {
		authorities, err := readPEM(c.CAFile)
		if err != nil {
			return endpoint{}, fmt.Errorf("ca_file: %w", err)
		}
		e.tls.RootCAs = x509.NewCertPool()
		if !e.tls.RootCAs.AppendCertsFromPEM(authorities) {
			return endpoint{}, fmt.Errorf("ca_file: %s holds no certificate in PEM format", c.CAFile)
		}
	}
	if c.CertFile != "" {
		if e.certificate, err = c.loadCertificate(); err != nil {
			return endpoint{}, fmt.Errorf("cert_file and key_file: %w", err)
		}
	}
	return e, nil
}

func (c Config) loadCertificate() (tls.Certificate, error) {
	certificate, certErr := readPEM(c.CertFile)
	key, keyErr := readPEM(c.KeyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

// readPEM also reads a file that a Windows editor has saved, with a byte order mark.
func readPEM(path string) ([]byte, error) {
	content, err := os.ReadFile(secret.Path(path))
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}
