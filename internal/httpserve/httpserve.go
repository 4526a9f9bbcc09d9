// Package httpserve runs the daemon's small plain-HTTP servers.
package httpserve

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Run serves until ctx ends. An empty address serves nothing.
func Run(ctx context.Context, address string, handler http.Handler) error {
	if address == "" {
		return nil
	}
	const timeout = 10 * time.Second
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: timeout, WriteTimeout: timeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
