package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"facegate/internal/httplogin"
	"facegate/internal/secret"
)

// Go repeats a request that fails on a reused connection, which could switch the relay twice.
// This transport also uses no proxy.
var transport = &http.Transport{DisableKeepAlives: true}

type networkRelay struct{ config Config }

// Set follows no redirect, as that usually leads to a login page. Its errors leave out the URL's secrets.
func (r networkRelay) Set(ctx context.Context, on bool) error {
	address := r.config.OffURL
	if on {
		address = r.config.URL
	}
	if address == "" {
		return nil
	}
	target, err := r.withLogin(address)
	if err != nil {
		return err
	}
	client, address := httplogin.Transport(target, transport)
	request, err := http.NewRequestWithContext(ctx, r.config.Method, address, nil)
	if err != nil {
		return errors.New("the relay's address is not a URL")
	}
	response, err := client.RoundTrip(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the relay did not answer in time")
	} else if err != nil {
		return fmt.Errorf("the relay cannot be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the relay answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func (r networkRelay) withLogin(address string) (*url.URL, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the relay's address is not a URL")
	}
	if r.config.PasswordFile != "" {
		password, err := secret.Read(r.config.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("password_file: %w", err)
		}
		target.User = url.UserPassword(target.User.Username(), password)
	}
	return target, nil
}

func (networkRelay) Close() {}
