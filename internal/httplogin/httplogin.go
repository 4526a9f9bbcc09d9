// Package httplogin logs in to cameras and relays over HTTP, by digest (MD5 or SHA-256) or basic authentication.
package httplogin

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/icholy/digest"
)

// Transport answers the challenges of the address's host with the address's login. The password goes to no other
// host, and is sent in the clear only if the host offers nothing else. Requests should use the returned URL, which
// has no login: net/http would send that unasked, and quote the user's name in errors.
func Transport(address *url.URL, base http.RoundTripper) (transport http.RoundTripper, anonymous string) {
	bare := *address
	bare.User = nil
	if address.User == nil {
		return base, bare.String()
	}
	password, _ := address.User.Password()
	return &login{
		host:   address.Hostname(),
		digest: digest.Transport{Username: address.User.Username(), Password: password, Transport: base},
	}, bare.String()
}

type login struct {
	host   string
	digest digest.Transport
	// basic is true while the host is known to want that.
	basic atomic.Bool
}

func (l *login) RoundTrip(request *http.Request) (*http.Response, error) {
	base := l.digest.Transport
	if request.URL.Hostname() != l.host {
		return base.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if !l.basic.Load() {
		response, err := l.digest.RoundTrip(request)
		if err != nil || !wantsBasic(response) {
			return response, err
		}
		response.Body.Close()
		if request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
	request.SetBasicAuth(l.digest.Username, l.digest.Password)
	response, err := base.RoundTrip(request)
	l.basic.Store(err == nil && response.StatusCode != http.StatusUnauthorized)
	return response, err
}

func wantsBasic(response *http.Response) bool {
	if response.StatusCode != http.StatusUnauthorized {
		return false
	}
	_, noDigest := digest.FindChallenge(response.Header)
	offered := strings.ToLower(strings.Join(response.Header.Values("WWW-Authenticate"), " "))
	return noDigest != nil && strings.Contains(offered, "basic")
}
