package pinned

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

const weights = "some weights"

func served(t *testing.T, handlers ...http.HandlerFunc) File {
	file := File{
		Name: "test-only.onnx", Role: "verifier", Notice: "a licence", Size: int64(len(weights)),
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(weights))),
	}
	for _, handler := range handlers {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		file.Origins = append(file.Origins, server.URL+"/weights/")
	}
	return file
}

func fetchInto(t *testing.T, dir string, file File) (path string, err error) {
	fetcher := Fetcher{Dir: dir, Found: func(_ File, found string) { path = found }}
	err = fetcher.Fetch(t.Context(), []File{file})
	return path, err
}

func TestPinsAreThoseOfTheRealFiles(t *testing.T) {
	for _, file := range All {
		path, err := Locate(fixture.Data(t, "models"), file)
		if err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Size() != file.Size {
			t.Errorf("%s is not of its pinned size (%v)", path, err)
		}
		if len(file.Origins) < 2 {
			t.Errorf("%s has no second source", file.Name)
		}
	}
}

func TestFetchGetsWhatIsMissingOrDamaged(t *testing.T) {
	downloads := make(chan bool, 10)
	file := served(t, func(response http.ResponseWriter, request *http.Request) {
		// Git LFS answers with a redirection.
		if request.URL.Path == "/weights/test-only.onnx" {
			http.Redirect(response, request, "/media", http.StatusFound)
			return
		}
		downloads <- true
		fmt.Fprint(response, weights)
	})
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	fetch := func(dir string, want int) {
		t.Helper()
		path, err := fetchInto(t, dir, file)
		if content, _ := os.ReadFile(path); err != nil || string(content) != weights || len(downloads) != want {
			t.Fatalf("got %q after %d downloads, want %d (%v)", content, len(downloads), want, err)
		}
	}
	if _, err := Locate("", file); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("before the download: %v", err)
	}
	fetch(userFolder(), 1)
	fetch("", 1)
	if _, err := Locate(t.TempDir(), file); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a given folder must be the only one searched: %v", err)
	}

	if err := os.Truncate(filepath.Join(userFolder(), file.Name), 5); err != nil {
		t.Fatal(err)
	}
	_, err := Locate("", file)
	if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a damaged file: %v", err)
	}
	fetch("", 2)
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"absent":        {http.NotFound, "404"},
		"other content": {answer("some WEIGHTS"), "SHA-256"},
		"too long":      {answer(strings.Repeat(weights, 1e5)), "SHA-256"},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "12")
			fmt.Fprint(w, "some")
		}, io.ErrUnexpectedEOF.Error()},
	} {
		dir := t.TempDir()
		_, err := fetchInto(t, dir, served(t, test.handler))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}

func TestTheServiceCanReadDownloadsWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir := filepath.Join(t.TempDir(), "facegate", "models")
	path := check.Value(fetchInto(t, dir, served(t, answer(weights))))
	for path, want := range map[string]fs.FileMode{path: 0o644, dir: 0o755, filepath.Dir(dir): 0o755} {
		if got := check.Value(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
}

func TestSecondSourceServesWhenTheFirstFails(t *testing.T) {
	for _, first := range []http.HandlerFunc{http.NotFound, answer("a Git LFS pointer")} {
		dir := filepath.Join(t.TempDir(), "new")
		file := served(t, first, answer(weights))
		check.Value(fetchInto(t, dir, file))
		if got := check.Value(Read(dir, file)); string(got) != weights {
			t.Errorf("got %q", got)
		}
		if got := check.Value(os.ReadFile(filepath.Join(dir, "test-only.LICENSE"))); string(got) != file.Notice {
			t.Errorf("the notice is %q", got)
		}
	}
}

func TestMirrorIsTheOnlySource(t *testing.T) {
	file := served(t, answer(weights))
	mirror := strings.Replace(served(t, http.NotFound).Origins[0], "//", "//user:secret@", 1)
	for mirror, want := range map[string]string{mirror: "404", "nas/models": "address of a folder"} {
		err := (&Fetcher{Dir: t.TempDir(), Mirror: mirror}).Fetch(t.Context(), []File{file})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// dialling makes a client whose connections all come from dial.
func dialling(dial func() (net.Conn, error)) *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return dial() },
	}}
}

func TestBeingOfflineIsReportedOnce(t *testing.T) {
	t.Setenv("SUDO_USER", "pi")
	dials := 0
	fetcher := Fetcher{Dir: filepath.Join(t.TempDir(), "my models"), client: dialling(func() (net.Conn, error) {
		dials++
		return nil, &net.DNSError{Err: "server misbehaving"}
	})}
	want := "could not install the face detector, the liveness check, the verifier (github.com: name not resolved; " +
		"huggingface.co: name not resolved; cdn.jsdelivr.net: name not resolved); " +
		"fix that, then run `sudo facegate models fetch --models '" + fetcher.Dir + "'`"
	if err := fetcher.Fetch(t.Context(), All); err == nil || err.Error() != want || dials != 3 {
		t.Errorf("after %d dials: %v", dials, err)
	}
}

func TestDownloadGivesUpOnSilenceOnly(t *testing.T) {
	for pause, want := range map[time.Duration]string{idleTimeout / 2: "<nil>", 2 * idleTimeout: errIdle.Error()} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			var server sync.WaitGroup
			defer server.Wait()
			server.Go(func() {
				defer far.Close()
				check.Value(http.ReadRequest(bufio.NewReader(far)))
				fmt.Fprint(far, "HTTP/1.0 200 OK\r\n\r\n")
				for _, letter := range weights {
					time.Sleep(pause)
					fmt.Fprintf(far, "%c", letter)
				}
			})
			fetcher := Fetcher{
				Dir: t.TempDir(), Mirror: "http://mirror.invalid", Found: func(File, string) {},
				client: dialling(func() (net.Conn, error) { return near, nil }),
			}
			if err := fetcher.Fetch(t.Context(), []File{served(t)}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("with pauses of %v: got %v, want %s", pause, err, want)
			}
		})
	}
}
