package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"facegate/daemon/health"
	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/retry"
)

// Deps is what the page and the API work on.
type Deps struct {
	Store     *enrol.Store // nil on a door whose people come from elsewhere
	Cameras   Cameras      // nil where no daemon runs
	AuditDir  string       // empty without an audit log
	StateDir  string       // its folder "web" holds the password, the certificate and the socket
	ModelsDir string       // of the third-party models; empty for the default folders
	Door      string
	Health    func() health.Report
	// EraseRecent drops the pictures of Cameras.VisitPicture for which shows is true. It may be nil.
	EraseRecent func(shows func(jpeg []byte) bool)
	OpenLock    func() error    // nil at a door that drives no lock of its own
	Setup       CameraSetup     // nil where cameras cannot be set up
	Sessions    *login.Sessions // shared by successive calls of Serve, so that a reload logs nobody out; may be nil
	// Audit adds an operator's change to the audit log. It may be nil.
	Audit func(event.Change)
	Fleet Fleet // nil but on a fleet's publisher
}

// maxConnections bounds the memory and file descriptors that a flood can take.
const maxConnections = 128

func privateDir(stateDir string) string { return filepath.Join(stateDir, "web") }

// Operators are those who can log in to the page. They can be changed whether or not a daemon runs.
func Operators(stateDir string) login.Operators { return login.Operators{Dir: privateDir(stateDir)} }

// SetPassword sets the owner's password, whether or not a daemon runs, and ends the owner's sessions.
func SetPassword(stateDir, password string) error {
	return login.SetPassword(privateDir(stateDir), password)
}

// Serve serves the page, and the socket for commands, until ctx ends. A door must work without
// its page, so what cannot be opened is logged and tried again. Only a bad Config is an error.
func Serve(ctx context.Context, config Config, deps Deps) error {
	if err := config.Validate(); err != nil {
		return err
	}
	s := newServer(deps)
	var both sync.WaitGroup
	both.Go(func() {
		listen := func() (net.Listener, error) { return listenSocket(deps.StateDir) }
		keepServing(ctx, "the socket for commands", s.socket(), listen)
	})
	if config.Listen != "" {
		if _, err := s.gate.Check(""); errors.Is(err, login.ErrNoPassword) {
			slog.Warn("nobody can log in to the page until this command has set a password, with sudo for the service",
				"command", "facegate password --data-dir "+deps.StateDir)
		}
		both.Go(func() {
			keepServing(ctx, "the page", s.site(), func() (net.Listener, error) { return config.listen(deps.StateDir) })
		})
	}
	both.Wait()
	return nil
}

func keepServing(ctx context.Context, what string, handler http.Handler, listen func() (net.Listener, error)) {
	backoff := retry.New(time.Second, 5*time.Second)
	for logged := ""; ctx.Err() == nil; backoff.Wait(ctx) {
		listener, err := listen()
		if err == nil {
			err = serve(ctx, listener, handler)
		}
		if err != nil && err.Error() != logged {
			logged = err.Error()
			slog.Error("cannot serve "+what+"; will keep trying", "error", err)
		}
	}
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       30 * time.Second,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          log.New(serverLog{}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serverLog leaves out failed handshakes: browsers cause many with a self-signed certificate,
// and anybody could fill the journal with them.
type serverLog struct{}

func (serverLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); !strings.HasPrefix(text, "http: TLS handshake error") {
		slog.Error(text)
	}
	return len(line), nil
}

func (c Config) listen(stateDir string) (net.Listener, error) {
	var certificate tls.Certificate
	var err error
	if c.encrypted() {
		if certificate, err = c.certificate(stateDir, time.Now()); err != nil {
			return nil, fmt.Errorf("certificate: %w", err)
		}
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return nil, err
	}
	listener = netutil.LimitListener(listener, maxConnections)
	c.Listen = listener.Addr().String()
	details := []any{"url", c.url()}
	if c.encrypted() {
		config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
		listener = tls.NewListener(listener, config)
		details = append(details, "certificate_sha256", fingerprint(certificate))
	}
	slog.Info("the page is up", details...)
	return listener, nil
}
