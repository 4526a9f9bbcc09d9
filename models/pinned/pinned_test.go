package pinned

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"facegate/internal/testkit/fixture"
)

const weights = "some weights"

func served(t *testing.T, handler http.HandlerFunc) File {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return File{
		Name: "test-only.onnx", Origin: server.URL + "/weights/", Size: int64(len(weights)),
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(weights))),
	}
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
		path, err := Fetch(t.Context(), dir, file)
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
		_, err := Fetch(t.Context(), dir, served(t, test.handler))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s: left %v", name, left)
		}
	}
}

func TestDownloadGivesUpOnSilence(t *testing.T) {
	file := served(t, func(response http.ResponseWriter, request *http.Request) {
		fmt.Fprint(response, "some")
		response.(http.Flusher).Flush()
		<-request.Context().Done()
	})
	err := download(t.Context(), file.Origin, filepath.Join(t.TempDir(), file.Name), file, 100*time.Millisecond)
	if !errors.Is(err, errIdle) {
		t.Errorf("got %v", err)
	}
}
