package broker

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

var (
	// ErrNotConnected means that the message was not sent, so sending it again cannot double it.
	ErrNotConnected = errors.New("not connected to the broker")
	// ErrExpired means that the message was not sent because its time had passed.
	ErrExpired = errors.New("the message expired")
	// ErrNoAnswer means that the broker did not answer in time.
	ErrNoAnswer = errors.New("no answer from the broker")
	// ErrClosed means that the client was closed.
	ErrClosed = errors.New("the broker connection was closed")

	errRefused            = errors.New("the broker refused the subscription")
	errCertificateRefused = errors.New("the broker asked for a client certificate, and then hung up")
)

// notConnected names both why the waiting ended and what was in the way.
func notConnected(ctx context.Context, cause error) error {
	if cause == nil {
		return fmt.Errorf("%w: %w", ErrNotConnected, context.Cause(ctx))
	}
	return fmt.Errorf("%w: %w (%w)", ErrNotConnected, cause, context.Cause(ctx))
}

// Advice says how to mend what made a connection fail.
func Advice(err error) string {
	var invalid x509.CertificateInvalidError
	switch {
	case errors.Is(err, packets.ErrorRefusedNotAuthorised),
		errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword):
		return "check username and password_file, and that the broker has this user"
	case has[*fs.PathError](err):
		return "check that the file exists and that this user can read it"
	case has[*net.DNSError](err):
		return "check the host name in url, or use the broker's IP address"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "start the broker, and check that it listens on this address and port " +
			"(Mosquitto 2 needs a listener line)"
	case has[x509.UnknownAuthorityError](err):
		return "set ca_file to the certificate of the authority that signed the broker's"
	case has[x509.HostnameError](err):
		return "use in url a name that the broker's certificate lists as a subjectAltName"
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		return "set this device's clock, or renew the broker's certificate"
	case has[tls.RecordHeaderError](err):
		return "this port does not speak TLS: use mqtt://, or the broker's TLS port"
	case errors.Is(err, errCertificateRefused):
		return "set cert_file and key_file to a certificate that the broker trusts"
	case errors.Is(err, ErrNoAnswer), errors.Is(err, context.DeadlineExceeded):
		return "check the network and any firewall, and that the broker is not hung"
	}
	return "check that the broker runs and can be reached, " +
		"and that url has mqtts:// if, and only if, its port speaks TLS"
}

func has[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
