package httplogin

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
)

const password = `p@ss "é`

// validDigest follows RFC 7616, apart from the library under test.
func validDigest(request *http.Request, algorithm string) bool {
	field := map[string]string{}
	pattern := regexp.MustCompile(`(\w+)="?([^",]*)`)
	for _, match := range pattern.FindAllStringSubmatch(request.Header.Get("Authorization"), -1) {
		field[match[1]] = match[2]
	}
	hash := func(parts ...string) string {
		if algorithm == "MD5" {
			return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":"))))
		}
		return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, ":"))))
	}
	return field["response"] == hash(hash("door", "camera", password), "once", field["nc"], field["cnonce"], "auth",
		hash(request.Method, request.RequestURI))
}

func post(t *testing.T, address string, user *url.Userinfo) (status int, body string) {
	parsed := check.Value(url.Parse(address))
	parsed.User = user
	transport, anonymous := Transport(parsed, &http.Transport{DisableKeepAlives: true})
	for range 2 { // The second request uses what the first has learned.
		response, err := (&http.Client{Transport: transport}).Post(anonymous, "text/plain", strings.NewReader("on"))
		check.OK(t, err)
		status = response.StatusCode
		body = string(check.Value(io.ReadAll(response.Body)))
		check.OK(t, response.Body.Close())
	}
	return status, body
}

func TestEachKindOfLogin(t *testing.T) {
	for _, kind := range []string{"Basic", "MD5", "SHA-256"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, given, clear := r.BasicAuth()
			if clear && kind != "Basic" {
				t.Errorf("%s: the password was sent in the clear", kind)
			}
			if given == password || validDigest(r, kind) {
				_, _ = io.Copy(w, r.Body)
				return
			}
			w.Header().Add("WWW-Authenticate", `Basic realm="camera"`)
			if kind != "Basic" {
				w.Header().Add("WWW-Authenticate", `Digest realm="camera", nonce="once", qop="auth", algorithm=`+kind)
			}
			w.WriteHeader(http.StatusUnauthorized)
		}))
		defer server.Close()
		if status, body := post(t, server.URL+"/a?b=c", url.UserPassword("door", password)); body != "on" {
			t.Errorf("%s: got %d %q", kind, status, body)
		}
		if status, _ := post(t, server.URL, url.UserPassword("door", "wrong")); status != http.StatusUnauthorized {
			t.Errorf("%s: a wrong password got %d", kind, status)
		}
	}
}

func TestLoginIsNotRedirected(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another host got the login")
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="other"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	elsewhere := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	server := httptest.NewServer(http.RedirectHandler(elsewhere, http.StatusFound))
	defer server.Close()
	if status, _ := post(t, server.URL, url.UserPassword("door", password)); status != http.StatusUnauthorized {
		t.Errorf("got %d", status)
	}
}
