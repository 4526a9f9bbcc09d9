package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"facegate/daemon/web/login"
	"facegate/internal/privatefile"
)

// The socket asks for no password. Whoever can open it can write the gallery anyway.
const socketName = "api.sock"

// ErrNoDaemon means that no daemon is running on a state folder.
var ErrNoDaemon = errors.New("no daemon is running")

// OperatorHeader names the user behind a request on the socket, for the audit log. The network cannot use it.
const OperatorHeader = "Facegate-Operator"

// socket is the API as an administrator, and a way for commands to have their own changes audited.
func (s *server) socket() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", s.api())
	mux.Handle("POST /api/changes", endpoint(s.addChanges))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(r.Header.Get(OperatorHeader), "(socket)")
		mux.ServeHTTP(w, asOperator(r, login.Operator{Name: name, Role: login.Administrator}))
	})
}

// atSocket calls use with a short name for the socket, since its real path may be past the kernel's 107 bytes.
func atSocket[T any](stateDir string, use func(network, address string) (T, error)) (result T, err error) {
	dir, err := os.Open(privateDir(stateDir))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use("unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
}

func listenSocket(stateDir string) (net.Listener, error) {
	dir := privateDir(stateDir)
	if err := privatefile.MkdirAll(dir); err != nil {
		return nil, err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := Dial(stateDir); err == nil {
		return nil, fmt.Errorf("another facegate is running on %s", stateDir)
	}
	path := filepath.Join(dir, socketName)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := atSocket(stateDir, net.Listen)
	if err != nil {
		return nil, err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false) // the short name is gone by then
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial returns a client of the daemon that runs on a state folder, or ErrNoDaemon.
func Dial(stateDir string) (*http.Client, error) {
	dial := func(context.Context, string, string) (net.Conn, error) { return atSocket(stateDir, net.Dial) }
	probe, err := atSocket(stateDir, net.Dial)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrNoDaemon
	} else if err != nil {
		return nil, err
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}, probe.Close()
}
