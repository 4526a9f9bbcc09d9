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
	"time"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
	"facegate/internal/people"
)

// An endpoint answers with a value to send as JSON, a photo, a download, or nil for no content.
type endpoint func(http.ResponseWriter, *http.Request) (any, error)

type photo []byte

// A download is a file that is written as it is sent.
type download struct {
	name, contentType string
	write             func(io.Writer) error
}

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
	{cause: errViewer, status: http.StatusForbidden, code: "forbidden"},
	{cause: login.ErrNoOperator, status: http.StatusNotFound, code: "not_found"},
	{cause: login.ErrNameTaken, status: http.StatusConflict, code: "name_taken"},
	{cause: enrol.ErrStale, status: http.StatusConflict, code: "stale"},
	{cause: enrol.ErrUnconfirmed, status: http.StatusConflict, code: "unconfirmed"},
	{cause: errTooLarge, status: http.StatusRequestEntityTooLarge, code: "too_large"},
	{cause: errLockFailed, status: http.StatusServiceUnavailable, code: "lock_failed"},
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
	if err != nil {
		refuse(w, r, err)
		return
	}
	switch answer := answer.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
	case photo:
		// A gallery's file may hold anything, and must never be taken for a page.
		kind := http.DetectContentType(answer)
		if !strings.HasPrefix(kind, "image/") {
			kind = "application/octet-stream"
		}
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(answer)
	case download:
		w.Header().Set("Content-Type", answer.contentType)
		w.Header().Set("Content-Disposition", "attachment; filename="+answer.name)
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime))
		if err := answer.write(w); err != nil {
			slog.Error("a download failed", "route", r.Pattern, "error", err)
			panic(http.ErrAbortHandler) // breaks the connection, so that a part is not taken for the whole
		}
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
	if _, ok := errors.AsType[login.InvalidError](err); ok {
		status = http.StatusBadRequest
		body.Code = "invalid"
	}
	if unusable, ok := errors.AsType[people.UnusableError](err); ok {
		body.Message = enrol.ErrNoFaces.Error()
		body.Skipped = unusable.Skipped
		body.Results = unusable.Results
	}
	if unconfirmed, ok := errors.AsType[people.UnconfirmedError](err); ok {
		body.Questions = unconfirmed.Questions
		body.Results = unconfirmed.Results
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
	return invalid("invalid request: %v", err)
}

func invalid(format string, args ...any) error {
	return enrol.Refuse(enrol.ErrInvalid, format, args...)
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
