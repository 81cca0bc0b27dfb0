package tensor

import "math"

// Code loads the raw bits of one element of at most 64 bits.
func (t Type) Code(data []byte, index int) uint64 {
	switch width := t.Bits(); width {
	case 64:
		return As[uint64](data)[index]
	case 32:
		return uint64(As[uint32](data)[index])
	case 16:
		return uint64(As[uint16](data)[index])
	case 8:
		return uint64(data[index])
	default:
		// A code of 6 bits may end in the byte after the one that it starts in.
		first, last := index*width/8, (index*width+width-1)/8
		return (uint64(data[first]) | uint64(data[last])<<8) >> (index * width % 8) & (1<<width - 1)
	}
}

// SetCode stores the low bits of code as one element.
func (t Type) SetCode(data []byte, index int, code uint64) {
	switch width := t.Bits(); width {
	case 64:
		As[uint64](data)[index] = code
	case 32:
		As[uint32](data)[index] = uint32(code)
	case 16:
		As[uint16](data)[index] = uint16(code)
	case 8:
		data[index] = byte(code)
	default:
		shift, mask := index*width%8, byte(1<<width-1)
		at, bits := index*width/8, byte(code)&mask
		data[at] = data[at]&^(mask<<shift) | bits<<shift
		if shift+width > 8 {
			data[at+1] = data[at+1]&^(mask>>(8-shift)) | bits>>(8-shift)
		}
	}
}

// Wrap reduces an integer to the range of t, as two's complement does. A uint64 keeps its bits, and a bool is 0 or 1.
func (t Type) Wrap(value int64) int64 {
	spare := 64 - t.Bits()
	switch {
	case t.Is(Signed):
		return value << spare >> spare
	case t == Bool && value != 0:
		return 1
	default:
		return int64(uint64(value) << spare >> spare)
	}
}

// Range gives the least and greatest value of an integer type. For uint64 the greatest is given by its bits.
func (t Type) Range() (least, greatest int) {
	if t.Is(Signed) {
		return -1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1
	}
	return 0, 1<<t.Bits() - 1
}

// Round gives the nearest value of the floating-point type t.
func (t Type) Round(value float64) float64 { return t.decodeFloat(t.encodeFloat(value)) }

// Truncate converts a float to the integer or bool type t. ONNX leaves values out
// of range undefined; here they saturate to int32 (for wider types, to 64 bits) and then wrap, and NaN is 0.
func (t Type) Truncate(value float64) int64 {
	switch {
	case t == Bool && value != 0:
		return 1
	case value != value:
		return 0
	case t == Int32 || t.Bits() < 32:
		return t.Wrap(int64(min(max(value, math.MinInt32), math.MaxInt32)))
	case t == Uint64 && value >= 1<<64:
		return -1
	case t == Uint64 && value >= 1<<63:
		return int64(uint64(value))
	case value >= 1<<63:
		return t.Wrap(math.MaxInt64)
	default:
		return t.Wrap(int64(max(value, -(1 << 63))))
	}
}

// Widen converts an integer of type t to a float.
func (t Type) Widen(value int64) float64 {
	if t == Uint64 {
		return float64(uint64(value))
	}
	return float64(value)
}

func (t Type) decodeFloat(code uint64) float64 {
	switch t {
	case Float32:
		return float64(math.Float32frombits(uint32(code)))
	case Float64:
		return math.Float64frombits(code)
	default:
		return minifloats[t].decode(code)
	}
}

func (t Type) encodeFloat(value float64) uint64 {
	switch t {
	case Float32:
		return uint64(math.Float32bits(float32(value)))
	case Float64:
		return math.Float64bits(value)
	default:
		return minifloats[t].encode(value)
	}
}

// Float reads an element of any numeric or bool type.
func (t Type) Float(data []byte, index int) float64 {
	if t.Is(Floats) {
		return t.decodeFloat(t.Code(data, index))
	}
	return t.Widen(t.Int(data, index))
}

// SetFloat writes an element of any numeric or bool type.
func (t Type) SetFloat(data []byte, index int, value float64) {
	if t.Is(Floats) {
		t.SetCode(data, index, t.encodeFloat(value))
	} else {
		t.SetCode(data, index, uint64(t.Truncate(value)))
	}
}

// Int reads an element of an integer, bool or string type.
func (t Type) Int(data []byte, index int) int64 { return t.Wrap(int64(t.Code(data, index))) }

// Floats returns every element as a float64.
func (t Tensor) Floats() []float64 {
	values := Make[float64](t.Count())
	if t.Type == Float32 {
		for i, value := range As[float32](t.Data)[:len(values)] {
			values[i] = float64(value)
		}
		return values
	}
	for i := range values {
		values[i] = t.Type.Float(t.Data, i)
	}
	return values
}

// Ints returns every element of an integer or bool tensor.
func (t Tensor) Ints() []int {
	values := Make[int](t.Count())
	for i := range values {
		values[i] = int(t.Type.Int(t.Data, i))
	}
	return values
}
