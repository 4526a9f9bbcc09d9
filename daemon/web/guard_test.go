package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

const testPassword = "a door of my own"

// A client calls the site as a browser does, with cookies.
type client struct {
	t      testing.TB
	url    string
	http   *http.Client
	server *server // nil if it is in another process
	stall  *stall  // likewise
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func startSite(t testing.TB, deps Deps) client {
	s := newServer(deps)
	stall := &stall{next: s.site()}
	site := httptest.NewServer(stall)
	t.Cleanup(site.Close)
	v := newClient(t, site.URL)
	v.server = s
	v.stall = stall
	return v
}

func emptySite(t testing.TB) client {
	state := t.TempDir()
	check.OK(t, SetPassword(state, testPassword))
	return startSite(t, Deps{StateDir: state})
}

func newClient(t testing.TB, url string) client {
	jar, _ := cookiejar.New(nil)
	return client{t: t, url: url, http: &http.Client{Jar: jar}}
}

func (v client) send(method, path, body string, headers ...string) reply {
	v.t.Helper()
	request, err := http.NewRequest(method, v.url+path, strings.NewReader(body))
	check.OK(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.http.Do(request)
	check.OK(v.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check.OK(v.t, err)
	return reply{status: response.StatusCode, header: response.Header, body: data}
}

func (v client) logIn(password string) reply {
	return v.send("POST", "/login", `{"password":"`+password+`"}`)
}

func (r reply) wantRefusal(t testing.TB, status int, code string) {
	t.Helper()
	var refusal api.Error
	_ = json.Unmarshal(r.body, &refusal)
	if r.status != status || refusal.Code != code {
		t.Errorf("got %d %s, want %d %s", r.status, r.body, status, code)
	}
}

func decoded[T any](t testing.TB, r reply) (value T) {
	t.Helper()
	if r.status != http.StatusOK {
		t.Fatalf("got %d %s", r.status, r.body)
	}
	check.OK(t, json.Unmarshal(r.body, &value))
	return value
}

func eachRoute(visit func(method, path string)) {
	for pattern := range (&server{}).routes() {
		method, path, _ := strings.Cut(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(pattern, "x"), " ")
		visit(method, path)
	}
}

func TestEveryRouteNeedsALogin(t *testing.T) {
	state := t.TempDir()
	v := startSite(t, Deps{StateDir: state})
	wantAll := func(code string, headers ...string) {
		t.Helper()
		eachRoute(func(method, path string) {
			v.send(method, path, "{}", headers...).wantRefusal(t, http.StatusUnauthorized, code)
			v.send(method, "/page/.."+path, "{}", headers...).wantRefusal(t, http.StatusUnauthorized, code)
		})
	}
	wantAll("no_password")
	v.logIn("").wantRefusal(t, http.StatusUnauthorized, "no_password")

	check.OK(t, SetPassword(state, testPassword))
	wantAll("login_required")
	port := v.url[strings.LastIndex(v.url, ":")+1:]
	wantAll("login_required", "Cookie", "facegate"+port+"=made-up", "X-Forwarded-For", "127.0.0.1")

	for _, end := range []func(){
		func() { v.send("DELETE", "/api/session", "") },
		func() { check.OK(t, SetPassword(state, testPassword)) },
	} {
		v.logIn(testPassword)
		decoded[api.Session](t, v.send("GET", "/api/session", ""))
		end()
		wantAll("login_required")
	}
}

func TestOtherSitesCannotChangeAnything(t *testing.T) {
	v := emptySite(t)
	cookie, err := http.ParseSetCookie(v.logIn(testPassword).header.Get("Set-Cookie"))
	check.OK(t, err)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		t.Errorf("cookie: %v", cookie)
	}
	check := func(method, path string) {
		if method == http.MethodGet {
			return
		}
		for _, from := range [][]string{
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"},
		} {
			v.send(method, path, "{}", from...).wantRefusal(t, http.StatusForbidden, "cross_origin")
		}
	}
	eachRoute(check)
	check("POST", "/login")
	for _, path := range []string{"/", "/app.js", "/api/people"} {
		got := v.send("GET", path, "")
		if got.status != http.StatusOK || got.header.Get("Content-Security-Policy") != contentPolicy ||
			got.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s: %d %v", path, got.status, got.header)
		}
	}
}

func TestAReloadLogsNobodyOut(t *testing.T) {
	deps := Deps{StateDir: t.TempDir(), Sessions: &login.Sessions{}}
	check.OK(t, SetPassword(deps.StateDir, testPassword))
	v := startSite(t, deps)
	v.logIn(testPassword)
	request := httptest.NewRequest(http.MethodGet, v.url+"/api/session", nil)
	request.AddCookie(v.http.Jar.Cookies(request.URL)[0])
	reloaded := httptest.NewRecorder()
	newServer(deps).site().ServeHTTP(reloaded, request)
	if reloaded.Code != http.StatusOK {
		t.Errorf("got %d %s", reloaded.Code, reloaded.Body)
	}
}

func TestLoginLimits(t *testing.T) {
	v := emptySite(t)
	v.logIn(strings.Repeat("x", maxJSONBytes)).wantRefusal(t, http.StatusRequestEntityTooLarge, "too_large")
	for range 5 {
		v.logIn("wrong").wantRefusal(t, http.StatusUnauthorized, "wrong_password")
	}
	last := v.logIn(testPassword)
	last.wantRefusal(t, http.StatusTooManyRequests, "too_many_attempts")
	if last.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestDoorWithoutAStoreIsReadOnly(t *testing.T) {
	v := emptySite(t)
	v.logIn(testPassword)
	eachRoute(func(method, path string) {
		if got := v.send(method, path, "{}"); got.status >= http.StatusInternalServerError {
			t.Errorf("%s %s: %d %s", method, path, got.status, got.body)
		}
		v.logIn(testPassword)
	})
	v.send("DELETE", "/api/people/x", "").wantRefusal(t, http.StatusConflict, "read_only")
}

func TestEveryRouteIsDocumented(t *testing.T) {
	manual, err := os.ReadFile(fixture.Root(t, "docs", "api.md"))
	check.OK(t, err)
	for pattern := range (&server{}).routes() {
		if !bytes.Contains(manual, []byte("`"+pattern+"`")) {
			t.Errorf("docs/api.md lacks %s", pattern)
		}
	}
}

func TestOnlyLoopbackIsServedInClear(t *testing.T) {
	for listen, encrypted := range map[string]bool{
		DefaultConfig().Listen: false, "localhost:80": false, "[::1]:80": false,
		":8420": true, "0.0.0.0:8420": true, "[::]:8420": true, "192.0.2.1:8420": true, "localhost.example:80": true,
	} {
		config := Config{Listen: listen}
		check.OK(t, config.Validate())
		if config.encrypted() != encrypted || strings.HasPrefix(config.url(), "https:") != encrypted {
			t.Errorf("%s: encrypted %v, at %s", listen, config.encrypted(), config.url())
		}
	}
	for _, bad := range []Config{
		{Listen: "8420"}, {Listen: "localhost"}, {Listen: ":99999"}, {Listen: "http://localhost:80"}, {CertFile: "a"},
	} {
		if bad.Validate() == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}

func TestSelfSignedCertificateIsKeptUntilItRunsOut(t *testing.T) {
	state, now := t.TempDir(), time.Now()
	at := func(now time.Time) string {
		certificate, err := Config{}.certificate(state, now)
		check.OK(t, err)
		return fingerprint(certificate)
	}
	if first := at(now); at(now.Add(time.Hour)) != first || at(now.Add(certificateLife+time.Hour)) == first {
		t.Error("the certificate changed too soon, or not at all")
	}
}

func startServing(t *testing.T, config Config, deps Deps) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- Serve(ctx, config, deps) }()
	fixture.Eventually(t, "the socket", func() bool {
		_, err := Dial(deps.StateDir)
		return err == nil
	})
	return func() {
		cancel()
		check.OK(t, <-done)
	}
}

func TestServeOverTLS(t *testing.T) {
	state := t.TempDir()
	check.OK(t, SetPassword(state, testPassword))
	certificate, err := Config{}.certificate(state, time.Now())
	check.OK(t, err)
	file := filepath.Join(privateDir(state), "self-signed.pem")
	listener, err := Config{Listen: "127.0.0.1:0", CertFile: file, KeyFile: file}.listen(state)
	check.OK(t, err)
	go func() { _ = serve(t.Context(), listener, newServer(Deps{StateDir: state}).site()) }()

	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	v := newClient(t, "https://"+listener.Addr().String())
	v.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	if cookie := v.logIn(testPassword).header.Get("Set-Cookie"); !strings.Contains(cookie, "Secure") {
		t.Errorf("cookie: %q", cookie)
	}
	v.url = "http://" + listener.Addr().String()
	if got := v.send("GET", "/", ""); got.status != http.StatusBadRequest {
		t.Errorf("plain HTTP got %d", got.status)
	}
}

func TestSocketIsPrivateAndOutlivesABusyPort(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	defer busy.Close()
	deps := Deps{StateDir: filepath.Join(t.TempDir(), strings.Repeat("long", 30))}
	for range 2 { // the second finds the first one's socket
		if _, err := Dial(deps.StateDir); !errors.Is(err, ErrNoDaemon) {
			t.Fatalf("without a daemon: %v", err)
		}
		stop := startServing(t, Config{Listen: busy.Addr().String()}, deps)
		if _, err := listenSocket(deps.StateDir); err == nil {
			t.Error("a second daemon took the socket")
		}
		socket := client{t: t, url: "http://localhost", http: check.Value(Dial(deps.StateDir))}
		decoded[api.People](t, socket.send("GET", "/api/people", ""))
		for path, want := range map[string]os.FileMode{"": 0o700, socketName: 0o600} {
			info, err := os.Stat(filepath.Join(privateDir(deps.StateDir), path))
			check.OK(t, err)
			if info.Mode().Perm() != want {
				t.Errorf("%s has mode %v", info.Name(), info.Mode())
			}
		}
		stop()
	}
}
