package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"

	"facegate/daemon/web/api"
	"facegate/internal/privatefile"
)

// The socket asks for no password. Whoever can open it can write the gallery anyway.
const socketName = "api.sock"

// ErrNoDaemon means that no daemon is running on a state folder.
var ErrNoDaemon = errors.New("no daemon is running")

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
func Dial(stateDir string) (api.Client, error) {
	dial := func(context.Context, string, string) (net.Conn, error) { return atSocket(stateDir, net.Dial) }
	probe, err := atSocket(stateDir, net.Dial)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return api.Client{}, ErrNoDaemon
	} else if err != nil {
		return api.Client{}, err
	}
	return api.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}, probe.Close()
}

// InProcess returns a client of the same API that needs no daemon.
func InProcess(deps Deps) api.Client {
	return api.Client{Transport: handlerTransport{newServer(deps).api()}}
}

type handlerTransport struct{ http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
