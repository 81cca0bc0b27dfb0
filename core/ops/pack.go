package ops

import (
	"math"
	"math/bits"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Pack", spec{since: 29, attributes: "axis bits group_size output_type radix", types: tensor.Unsigned}, func(c *Call) *ir.Value {
		p, t := newPacking(c), c.resultType("output_type", tensor.Uint8, tensor.Unsigned)
		requireType("the input", c.In[0], tensor.Uint8)
		return alongRows(c, t, p.words(c.In[0].Shape[c.axis(-1)], t), p.pack)
	})
	define("Unpack", spec{since: 29, inputs: 2, attributes: "axis bits group_size radix", types: tensor.Unsigned}, func(c *Call) *ir.Value {
		p, x, count := newPacking(c), c.In[0], extents(scalar("count", c.In[1]).Ints())[0]
		requireShape("the input", x, x.Shape.With(c.axis(-1), p.words(count, x.Type))...)
		return alongRows(c, tensor.Uint8, count, p.unpack)
	})
}

// alongRows converts each row on the node's axis to one of the given type and length, which starts as zeros.
func alongRows(c *Call, t tensor.Type, length dim.Dim, convert func(out, in []byte)) *ir.Value {
	axis, last := c.axis(-1), c.In[0].Rank()-1
	x := c.In[0].MoveAxis(axis, last)
	return c.Host(func(in, out []tensor.Tensor) {
		clear(out[0].Data)
		rows := tensor.Count(out[0].Shape[:last])
		from, to := len(in[0].Data)/rows, len(out[0].Data)/rows
		for row := range rows {
			convert(out[0].Data[row*to:][:to], in[0].Data[row*from:][:from])
		}
	}, []*ir.Value{x}, ir.Result{Type: t, Shape: x.Shape.With(last, length)})[0].MoveAxis(last, axis)
}

// packing writes each group of codes as the digits of one number, which has width bits.
type packing struct {
	radix        uint64
	group, width int
}

func newPacking(c *Call) packing {
	radix, group := c.int("radix", 0), c.int("group_size", 0)
	if width := c.int("bits", 0); c.has("bits") {
		if width < 1 || width > 8 || c.has("radix") || c.has("group_size") {
			fault.Raise(fault.Attribute, "bits is %d; expected 1 to 8, and neither radix nor group_size beside it", width)
		}
		radix, group = 1<<width, 1
	}
	values, valid := 1, radix >= 2 && radix <= 256 && group >= 1
	for i := 0; valid && i < group; i++ {
		values, valid = values*radix, values <= math.MaxInt64/radix
	}
	if !valid {
		fault.Raise(fault.Attribute, "radix is %d and group_size is %d; expected a radix from 2 to 256, and 1 or more digits that fit in an int64", radix, group)
	}
	return packing{uint64(radix), group, bits.Len(uint(values - 1))}
}

func (p packing) words(codes dim.Dim, word tensor.Type) dim.Dim {
	if word != tensor.Uint8 && word != tensor.Uint32 {
		fault.Raise(fault.Type, "the packed type is %v; expected uint8 or uint32", word)
	}
	return codes.CeilDiv(dim.Of(p.group)).Mul(dim.Of(p.width)).CeilDiv(dim.Of(word.Bits()))
}

func (p packing) pack(out, codes []byte) {
	for first, at := 0, 0; first < len(codes); first, at = first+p.group, at+p.width {
		var number uint64
		for i := min(first+p.group, len(codes)) - 1; i >= first; i-- {
			if number = number*p.radix + uint64(codes[i]); uint64(codes[i]) >= p.radix {
				fault.Raise(fault.Value, "a code is %d; expected less than %d", codes[i], p.radix)
			}
		}
		for done := 0; done < p.width; done += 8 - (at+done)%8 {
			out[(at+done)/8] |= byte(number >> done << ((at + done) % 8))
		}
	}
}

func (p packing) unpack(codes, in []byte) {
	for first, at := 0, 0; first < len(codes); first, at = first+p.group, at+p.width {
		var number uint64
		for done := 0; done < p.width; done += 8 - (at+done)%8 {
			number |= uint64(in[(at+done)/8]) >> ((at + done) % 8) << done
		}
		number &= 1<<p.width - 1
		for i := first; i < min(first+p.group, len(codes)); i++ {
			codes[i], number = byte(number%p.radix), number/p.radix
		}
	}
}
