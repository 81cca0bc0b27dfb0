package ops

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// parse reads strings as an integer type, or for any other target as float64.
func parse(pool *tensor.Pool, x *ir.Value, to tensor.Type) *ir.Value {
	if !to.Is(tensor.Integers) {
		to = tensor.Float64
	}
	return x.Builder().Host(func(in, out []tensor.Tensor) {
		clear(out[0].Data) // A packed type has spare bits.
		for i, handle := range tensor.As[uint32](in[0].Data) {
			parseElement(out[0], i, pool.Text(handle))
		}
	}, []*ir.Value{x}, ir.Result{Type: to, Shape: x.Shape})[0]
}

// parseElement keeps every digit of an integer, which a float64 could not.
func parseElement(t tensor.Tensor, index int, text string) {
	text = strings.TrimSpace(text)
	if t.Type.Is(tensor.Integers) {
		if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
			t.Type.SetCode(t.Data, index, uint64(signed))
			return
		}
		if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
			t.Type.SetCode(t.Data, index, unsigned)
			return
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		fault.Raise(fault.Value, "element %d is %.40q; expected a number", index, text)
	}
	t.Type.SetFloat(t.Data, index, number)
}

func format(c *Call, x *ir.Value) *ir.Value {
	handle := c.handleMaker(x)
	return c.Host(func(in, out []tensor.Tensor) {
		handles := tensor.As[uint32](out[0].Data)
		for i := range handles {
			handles[i] = handle(formatElement(in[0], i))
		}
	}, []*ir.Value{x}, ir.Result{Type: tensor.String, Shape: x.Shape})[0]
}

// formatElement gives the fewest digits that read back as the same number, without an exponent.
func formatElement(t tensor.Tensor, index int) string {
	switch number := t.Type.Float(t.Data, index); {
	case t.Type == tensor.Uint64:
		return strconv.FormatUint(t.Type.Code(t.Data, index), 10)
	case !t.Type.Is(tensor.Floats):
		return strconv.FormatInt(t.Type.Int(t.Data, index), 10)
	case math.IsInf(number, 1):
		return "INF"
	case math.IsInf(number, -1):
		return "-INF"
	default:
		return strconv.FormatFloat(number, 'f', -1, ir.Computable(t.Type).Bits())
	}
}
