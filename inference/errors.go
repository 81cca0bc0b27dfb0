package inference

import (
	"errors"
	"fmt"
	"net/http"

	"ortolan/core/fault"
)

// Refusal is an error with the HTTP status that it is answered with. Inside the package it travels as a panic.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) {
	panic(&Refusal{status, fmt.Sprintf(format, args...)})
}

// attempt runs work, and returns what it raises.
func attempt(work func()) (refusal *Refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			refusal = refusalOf(cause)
		}
	}()
	work()
	return nil
}

// refusalOf blames the request for a fault in a run, because the model has passed validation by then.
func refusalOf(cause any) *Refusal {
	err, _ := cause.(error)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	failure, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok || failure.Code == fault.Internal:
		return &Refusal{http.StatusInternalServerError, fmt.Sprint(cause)}
	case failure.Code == fault.Limit:
		return &Refusal{http.StatusRequestEntityTooLarge, failure.Error()}
	default:
		return &Refusal{http.StatusBadRequest, failure.Error()}
	}
}
