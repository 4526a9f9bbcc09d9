// Package mosquitto gives a test its own real Mosquitto broker on loopback,
// which the test can kill, freeze and listen to.
package mosquitto

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"facegate/internal/retry"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// timeout bounds every wait. It is long because test machines are busy.
const timeout = 60 * time.Second

// Broker is a Mosquitto process that ends with its test. Its methods must be
// called from the test's goroutine.
type Broker struct {
	URL     string // mqtt://127.0.0.1:port, or mqtts:// with TLS
	Address string // 127.0.0.1:port
	CAFile  string // with TLS: the private CA

	t           testing.TB
	dir         string
	settings    []string
	authority   *authority
	passwords   bool
	process     *os.Process
	exited      chan struct{}
	subscribers map[*Subscriber]bool
}

// Option changes how the broker is set up.
type Option func(*Broker)

// Setting adds a line to mosquitto.conf.
func Setting(line string) Option {
	return func(b *Broker) { b.settings = append(b.settings, line) }
}

// ACL enforces the given access control file. Subscribe and Publish then need a user: see As.
func ACL(path string) Option {
	return func(b *Broker) {
		rules := check.Value(os.ReadFile(path))
		Setting("acl_file " + b.write("acl", rules))(b)
	}
}

// Users admits only these users, each with the password Password(name).
func Users(names ...string) Option {
	return func(b *Broker) {
		var lines strings.Builder
		for _, name := range append([]string{observer}, names...) {
			fmt.Fprintf(&lines, "%s:%s\n", name, Password(name))
		}
		path := b.write("passwords", []byte(lines.String()))
		if output, err := exec.Command("mosquitto_passwd", "-U", path).CombinedOutput(); err != nil {
			b.t.Fatalf("mosquitto_passwd: %v: %s", err, output)
		}
		b.passwords = true
		Setting("password_file " + path)(b)
	}
}

// Password is the password of a user given to Users.
func Password(name string) string { return "s3cret-of-" + name }

// PasswordFile writes a user's password to a file, and returns its path.
func (b *Broker) PasswordFile(name string) string {
	return b.write(name+".password", []byte(Password(name)+"\n"))
}

// Start runs a broker, and returns once it accepts connections.
func Start(t testing.TB, options ...Option) *Broker {
	t.Helper()
	b := &Broker{t: t, dir: t.TempDir(), Address: freeAddress(t), subscribers: map[*Subscriber]bool{}}
	b.URL = "mqtt://" + b.Address
	for _, option := range options {
		option(b)
	}
	host, port, _ := net.SplitHostPort(b.Address)
	self := check.Value(user.Current())
	b.write("mosquitto.conf", []byte(strings.Join(append([]string{
		"user " + self.Username, // root would otherwise become a user who cannot read the files
		fmt.Sprintf("allow_anonymous %t", !b.passwords),
		"set_tcp_nodelay true",
		"listener " + port + " " + host,
	}, b.settings...), "\n")+"\n"))
	t.Cleanup(b.Kill)
	b.Restart()
	return b
}

// freeAddress picks a port below the ephemeral range, so that no outgoing
// connection takes it while the broker is down.
func freeAddress(t testing.TB) string {
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
	t.Fatal("no free port for Mosquitto")
	return ""
}

// Restart kills the broker if it runs, and starts it at the same address with no
// retained messages. Subscribers are listening again when it returns.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Kill()
	b.launch()
	backoff := retry.New(5*time.Millisecond, 100*time.Millisecond)
	for deadline := time.After(timeout); ; {
		if conn, err := net.Dial("tcp", b.Address); err == nil {
			_ = conn.Close()
			break
		}
		select {
		case <-b.exited:
			b.t.Fatalf("Mosquitto exited:\n%s", b.Log())
		case <-deadline:
			b.t.Fatalf("Mosquitto does not listen:\n%s", b.Log())
		case <-backoff.After():
		}
	}
	for subscriber := range b.subscribers {
		subscriber.connect(b.t)
	}
}

func (b *Broker) launch() {
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto" // where Debian puts it, outside a user's PATH
	}
	log := check.Value(os.OpenFile(filepath.Join(b.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer func() { _ = log.Close() }()
	command := exec.Command(program, "-c", filepath.Join(b.dir, "mosquitto.conf"))
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// Pdeathsig fires when the starting thread ends, so hold on to that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- command.Start()
		_ = command.Wait()
	}()
	if err := <-started; err != nil {
		b.t.Fatalf("starting Mosquitto (Debian package mosquitto): %v", err)
	}
	b.process = command.Process
	b.exited = exited
}

// Kill ends the broker as a crash would.
func (b *Broker) Kill() {
	if b.process != nil {
		_ = b.process.Kill()
		<-b.exited
		b.process = nil
	}
}

// Freeze stops the broker while its connections stay open.
func (b *Broker) Freeze() { check.OK(b.t, b.process.Signal(syscall.SIGSTOP)) }

// Thaw lets a frozen broker go on.
func (b *Broker) Thaw() { check.OK(b.t, b.process.Signal(syscall.SIGCONT)) }

// Log returns what the broker has logged.
func (b *Broker) Log() string {
	log := check.Value(os.ReadFile(filepath.Join(b.dir, "log")))
	return string(log)
}

func (b *Broker) write(name string, content []byte) string {
	path := filepath.Join(b.dir, name)
	check.OK(b.t, os.WriteFile(path, content, 0o600))
	return path
}

// ReloadACL replaces the rules given to ACL. Connections stay open.
func (b *Broker) ReloadACL(rules []byte) {
	b.t.Helper()
	reloads := func() int { return strings.Count(b.Log(), "Reloading config") }
	before := reloads()
	b.write("acl", rules)
	check.OK(b.t, b.process.Signal(syscall.SIGHUP))
	fixture.Eventually(b.t, "Mosquitto to reload", func() bool { return reloads() > before })
}
