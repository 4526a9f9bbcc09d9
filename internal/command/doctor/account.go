package doctor

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"facegate/daemon/config"
)

const serviceUser = "facegate"

// account is the user that the daemon runs as.
type account struct {
	name     string
	uid, gid int
	groups   []int
	service  bool // it runs in the systemd unit's sandbox
}

// daemonAccount is the service's user for the service's config, and otherwise whoever asks.
func daemonAccount(settings config.Config) account {
	if found, err := user.Lookup(serviceUser); err == nil && settings.File == config.DefaultFile {
		a := account{name: serviceUser, service: true}
		a.uid, _ = strconv.Atoi(found.Uid) // always numbers on Linux
		a.gid, _ = strconv.Atoi(found.Gid)
		groups, _ := found.GroupIds()
		if video, err := user.LookupGroup("video"); err == nil { // the unit adds it
			groups = append(groups, video.Gid)
		}
		for _, group := range groups {
			id, _ := strconv.Atoi(group)
			a.groups = append(a.groups, id)
		}
		return a
	}
	a := account{name: strconv.Itoa(os.Geteuid()), uid: os.Geteuid()}
	if current, err := user.Current(); err == nil {
		a.name = current.Username
	}
	return a
}

// act runs checks on a thread that has the account's rights to files, so that the
// kernel gives the answers. Only root can do that for another user.
func (a account) act(checks func()) error {
	if a.uid == os.Geteuid() {
		checks()
		return nil
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the changed thread ends with this goroutine
		err := errors.Join(unix.Setgroups(a.groups), unix.Setfsgid(a.gid), unix.Setfsuid(a.uid))
		if err == nil {
			checks()
		}
		done <- err
	}()
	return <-done
}

// may reports why the acting user lacks the given rights to a path, or nil.
func may(path string, rights uint32) error {
	return unix.Faccessat(unix.AT_FDCWD, path, rights, unix.AT_EACCESS)
}

func denied(err error) bool { return errors.Is(err, fs.ErrPermission) }

// useServiceEnvironment makes doctor look where the service does: for models in
// its home and not the caller's, and for relative secrets among the credentials of
// the running unit, or else in the store that systemd loads them from.
func useServiceEnvironment() {
	_ = os.Setenv("HOME", config.ServiceDataDir)
	_ = os.Unsetenv("XDG_DATA_HOME")
	const variable = "CREDENTIALS_DIRECTORY"
	for _, dir := range []string{"/run/credentials/facegate.service", "/etc/credstore"} {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 && os.Getenv(variable) == "" {
			_ = os.Setenv(variable, dir)
		}
	}
}
