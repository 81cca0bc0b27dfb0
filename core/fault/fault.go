// Package fault defines the one error type that users see.
//
// Inside the pipeline a fault travels as a panic, so that shape arithmetic and
// operator definitions read as plain formulas. Every entry point turns it back
// into an error with Catch.
package fault

import "fmt"

// Code is the stable, machine-readable kind of an Error.
type Code string

// The codes are listed for users in docs/safety.md.
const (
	Malformed    Code = "MALFORMED_MODEL"
	Payload      Code = "INVALID_TENSOR"
	ExternalData Code = "EXTERNAL_DATA"
	Graph        Code = "INVALID_GRAPH"
	Subgraph     Code = "UNEXPECTED_SUBGRAPH"
	Unsupported  Code = "UNSUPPORTED"
	Attribute    Code = "INVALID_ATTRIBUTE"
	Type         Code = "TYPE_MISMATCH"
	Shape        Code = "INVALID_SHAPE"
	Value        Code = "INVALID_VALUE"
	Overflow     Code = "OVERFLOW"
	Limit        Code = "LIMIT_EXCEEDED"
	TimedOut     Code = "TIMED_OUT"
	Input        Code = "INVALID_INPUT"
	Device       Code = "DEVICE_LOST"
	Mismatch     Code = "PROVIDER_MISMATCH"
	Internal     Code = "INTERNAL"
)

// Origin identifies the node of the model that some work belongs to.
type Origin struct {
	Node     string
	Operator string
	Opset    int
}

// Error says what is wrong and, where a node is at fault, which one.
type Error struct {
	Code    Code
	Message string
	Origin
}

func (e *Error) Error() string {
	if e.Operator == "" {
		return fmt.Sprintf("%s: %s", e.Code, e.Message)
	}
	return fmt.Sprintf("%s: node %q (%s, opset %d): %s", e.Code, e.Node, e.Operator, e.Opset, e.Message)
}

// New returns an Error that belongs to no node yet.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Raise abandons the current work with an Error.
func Raise(code Code, format string, args ...any) {
	panic(New(code, format, args...))
}

// Blame must be deferred. It attributes a passing fault to origin, unless an inner node has claimed it.
func Blame(origin *Origin) {
	if cause := recover(); cause != nil {
		err := from(cause)
		if err.Operator == "" && origin != nil {
			err.Origin = *origin
		}
		panic(err)
	}
}

// Catch must be deferred. It stores a passing fault in *err. Any other panic becomes an Internal error.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		*err = from(cause)
	}
}

// Try runs work and returns the fault that it raises, if any.
func Try(work func()) (err *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = from(cause)
		}
	}()
	work()
	return nil
}

func from(cause any) *Error {
	if err, ok := cause.(*Error); ok {
		return err
	}
	return New(Internal, "this is a bug in Ortolan: %v", cause)
}
