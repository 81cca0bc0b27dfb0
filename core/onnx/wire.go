package onnx

import (
	"encoding/binary"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

const windowSize = 16 << 10

// span is a range of bytes in the file.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// reader parses protobuf through a small window, so that the file is never held whole.
type reader struct {
	source Source
	window []byte
	offset int
	// moves counts the times that the window has been filled.
	moves int
}

// field is one occurrence of a protobuf field. Its span covers the value without any length prefix.
type field struct {
	number protowire.Number
	kind   protowire.Type
	varint uint64
	span
}

func readAt(source Source, into []byte, offset int) {
	if len(into) == 0 {
		return
	}
	if n, err := source.ReadAt(into, int64(offset)); n < len(into) {
		fault.Raise(fault.Malformed, "cannot read %d bytes at offset %d: %v", len(into), offset, err)
	}
}

// peek returns the bytes of a span of at most windowSize. They are valid until the next call.
func (r *reader) peek(s span) []byte {
	if s.start < r.offset || s.end > r.offset+len(r.window) {
		if r.window == nil {
			r.window = make([]byte, min(windowSize, int(r.source.Size())))
		}
		// Two bytes of the file can become two hundred in memory.
		if r.moves++; r.moves%8 == 0 {
			tensor.CheckHeap()
		}
		r.offset, r.window = s.start, r.window[:min(windowSize, int(r.source.Size())-s.start)]
		readAt(r.source, r.window, s.start)
	}
	return r.window[s.start-r.offset : s.end-r.offset]
}

// read fills into from the file.
func (r *reader) read(into []byte, offset int) {
	if len(into) > windowSize/4 {
		readAt(r.source, into, offset)
	} else {
		copy(into, r.peek(span{offset, offset + len(into)}))
	}
}

func malformed(offset int, problem string) {
	fault.Raise(fault.Malformed, "cannot parse the file as an ONNX protobuf: %s at byte %d", problem, offset)
}

// consumeVarint reads a varint from the front of rest.
func (r *reader) consumeVarint(rest *span) uint64 {
	value, size := protowire.ConsumeVarint(r.peek(span{rest.start, min(rest.start+binary.MaxVarintLen64, rest.end)}))
	if size < 0 {
		malformed(rest.start, "a number is truncated or too long")
	}
	rest.start += size
	return value
}

func (r *reader) consumeField(rest *span) field {
	var f field
	start := rest.start
	f.number, f.kind = protowire.DecodeTag(r.consumeVarint(rest))
	var size uint64
	switch {
	case f.number < protowire.MinValidNumber:
		malformed(start, "a field number is invalid")
	case f.kind == protowire.VarintType:
		f.start = rest.start
		f.varint = r.consumeVarint(rest)
		f.end = rest.start
		return f
	case f.kind == protowire.Fixed32Type:
		size = 4
	case f.kind == protowire.Fixed64Type:
		size = 8
	case f.kind == protowire.BytesType:
		size = r.consumeVarint(rest)
	default:
		malformed(start, "a wire type is invalid")
	}
	if size > uint64(rest.size()) {
		malformed(start, "the file is truncated in the field that starts")
	}
	f.span = span{rest.start, rest.start + int(size)}
	rest.start = f.end
	return f
}

// fields lists the fields of the message in f.
func (r *reader) fields(f field) iter.Seq[field] {
	f.expect(protowire.BytesType)
	return func(yield func(field) bool) {
		for rest := f.span; rest.size() > 0 && yield(r.consumeField(&rest)); {
			continue
		}
	}
}

func (f field) expect(kind protowire.Type) {
	if f.kind != kind {
		malformed(f.start, "a field has the wrong wire type")
	}
}

func (f field) int() int {
	f.expect(protowire.VarintType)
	return int(f.varint)
}

func (r *reader) text(f field) string {
	f.expect(protowire.BytesType)
	if f.size() <= windowSize {
		return string(r.peek(f.span))
	}
	text := make([]byte, f.size())
	r.read(text, f.start)
	return string(text)
}

// varints lists the values of a repeated integer field, packed or not.
func (r *reader) varints(f field) iter.Seq[int] {
	if f.kind != protowire.VarintType {
		f.expect(protowire.BytesType)
	}
	return func(yield func(int) bool) {
		for rest := f.span; rest.size() > 0 && yield(int(r.consumeVarint(&rest))); {
			continue
		}
	}
}

// expectFixed checks a repeated field, packed or not, whose values have the given size.
func (f field) expectFixed(size int) {
	if f.kind == protowire.VarintType || f.size()%size != 0 {
		malformed(f.start, "a list of floats is truncated or has the wrong wire type")
	}
}

func (r *reader) appendFloats(values []float32, f field) []float32 {
	f.expectFixed(4)
	for offset := f.start; offset < f.end; offset += 4 {
		values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(r.peek(span{offset, offset + 4}))))
	}
	return values
}
