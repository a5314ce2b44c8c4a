package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tribunal-review/tribunal/internal/store"
)

// Error is a refusal, in the form of RFC 9457.
type Error struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// Fields names the input fields at fault.
	Fields []string `json:"fields,omitempty"`
}

func (e *Error) Error() string { return e.Detail }

// Fail makes an error with an HTTP status.
func Fail(status int, format string, args ...any) *Error {
	return &Error{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// Invalid says that the input is at fault.
func Invalid(format string, args ...any) error { return Fail(http.StatusBadRequest, format, args...) }

// Conflict says that the input does not fit the state of things.
func Conflict(format string, args ...any) error { return Fail(http.StatusConflict, format, args...) }

func forbidden(format string, args ...any) error { return Fail(http.StatusForbidden, format, args...) }

func notFound(format string, args ...any) error { return Fail(http.StatusNotFound, format, args...) }

// Problem gives any error its status. One with no known cause is a 500.
func Problem(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, store.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, store.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		status = http.StatusServiceUnavailable
	}
	return Fail(status, "%v", err)
}
