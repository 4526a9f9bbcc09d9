package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
	"facegate/internal/people"
)

// An endpoint answers with a value to send as JSON, a photo, or nil for no content.
type endpoint func(http.ResponseWriter, *http.Request) (any, error)

type photo []byte

var (
	errCrossOrigin = errors.New("the request came from another site")
	errTooLarge    = errors.New("the request is too large")
	errNoFrames    = errors.New("the camera is sending no pictures")
)

var refusals = []struct {
	cause  error
	status int
	code   string
}{
	{cause: login.ErrNoPassword, status: http.StatusUnauthorized, code: "no_password"},
	{cause: login.ErrWrongPassword, status: http.StatusUnauthorized, code: "wrong_password"},
	{cause: login.ErrNoSession, status: http.StatusUnauthorized, code: "login_required"},
	{cause: errCrossOrigin, status: http.StatusForbidden, code: "cross_origin"},
	{cause: errStaleSetup, status: http.StatusConflict, code: "stale"},
	{cause: errTooLarge, status: http.StatusRequestEntityTooLarge, code: "too_large"},
	{cause: errNoFrames, status: http.StatusServiceUnavailable, code: "camera_offline"},
	{cause: context.Canceled, status: http.StatusServiceUnavailable, code: "cancelled"},
	{cause: enrol.ErrInvalid, status: http.StatusBadRequest, code: "invalid"},
	{cause: enrol.ErrNotFound, status: http.StatusNotFound, code: "not_found"},
	{cause: enrol.ErrNameTaken, status: http.StatusConflict, code: "name_taken"},
	{cause: enrol.ErrReadOnly, status: http.StatusConflict, code: "read_only"},
	{cause: enrol.ErrProblem, status: http.StatusConflict, code: "needs_mending"},
	{cause: enrol.ErrNoFaces, status: http.StatusUnprocessableEntity, code: "no_usable_photo"},
	{cause: pick.ErrNobody, status: http.StatusUnprocessableEntity, code: "nobody_seen"},
	{cause: pick.ErrUnclear, status: http.StatusUnprocessableEntity, code: "unclear_who"},
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e(w, r)
	switch data, isPhoto := answer.(photo); {
	case err != nil:
		refuse(w, r, err)
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	case isPhoto:
		// A gallery's file may hold anything, and must never be taken for a page.
		kind := http.DetectContentType(data)
		if !strings.HasPrefix(kind, "image/") {
			kind = "application/octet-stream"
		}
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(data)
	default:
		writeJSON(w, http.StatusOK, answer)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	body := api.Error{Message: err.Error(), Code: "internal"}
	for _, refusal := range refusals {
		if errors.Is(err, refusal.cause) {
			status = refusal.status
			body.Code = refusal.code
			break
		}
	}
	if tooMany, ok := errors.AsType[login.TooManyError](err); ok {
		status = http.StatusTooManyRequests
		body.Code = "too_many_attempts"
		w.Header().Set("Retry-After", strconv.Itoa(int(tooMany.Wait.Seconds())))
	}
	if unusable, ok := errors.AsType[people.UnusableError](err); ok {
		body.Message = enrol.ErrNoFaces.Error()
		body.Skipped = unusable.Skipped
	}
	if status == http.StatusInternalServerError {
		slog.Error("a request failed", "route", r.Pattern, "error", err)
	}
	writeJSON(w, status, body)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only once the client has gone
}

const maxJSONBytes = 16 << 10

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	return decodeJSON(http.MaxBytesReader(w, r.Body, maxJSONBytes), into)
}

// decodeJSON refuses unknown fields: a misspelt rule must not pass for no limit.
func decodeJSON(from io.Reader, into any) error {
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return badBody(err)
	}
	if decoder.More() {
		return badBody(errors.New("more than one JSON value"))
	}
	return nil
}

func badBody(err error) error {
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("%w: the limit is %d bytes", errTooLarge, limit.Limit)
	}
	return fmt.Errorf("%w request: %w", enrol.ErrInvalid, err)
}

// slots bounds how many requests do something costly at once.
type slots chan struct{}

func (s slots) take(ctx context.Context) (release func(), err error) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
