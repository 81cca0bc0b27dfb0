package main

import (
	"bytes"
	"encoding/binary"
)

const (
	customSection   = 0
	importSection   = 2
	functionSection = 3
	codeSection     = 10
	dataSection     = 11

	preambleSize = 8
	// goFunctionType takes the place to resume at, and returns 1 to unwind the wasm stack.
	goFunctionType = 0
	// segmentGap is the shortest run of zeros that ends a data segment. gzip stores a shorter one for less than a segment's header.
	segmentGap = 256
)

type section struct {
	id       byte
	contents []byte
}

// module is a wasm file without its custom sections, but for the names that profilers read where it was linked without -s.
type module struct {
	preamble  []byte
	sections  []section
	producers []byte
	imports   int
	types     []int
	bodies    [][]byte
	// memory is the initial contents of the memory.
	memory []byte
}

// reader consumes wasm's encodings.
type reader []byte

func (r *reader) take(n int) []byte {
	taken := (*r)[:n:n]
	*r = (*r)[n:]
	return taken
}

func (r *reader) unsigned() int {
	value, n := binary.Uvarint(*r)
	r.take(n)
	return int(value)
}

func (r *reader) signed() (value int64) {
	for shift := 0; ; shift += 7 {
		b := r.take(1)[0]
		if b < 0x80 {
			return value | int64(int8(b<<1)>>1)<<shift
		}
		value |= int64(b&0x7f) << shift
	}
}

func appendSigned(code []byte, value int64) []byte {
	for value < -0x40 || value >= 0x40 {
		code = append(code, byte(value)|0x80)
		value >>= 7
	}
	return append(code, byte(value)&0x7f)
}

func appendUnsigned(code []byte, value int) []byte { return binary.AppendUvarint(code, uint64(value)) }

func appendSized(code, contents []byte) []byte {
	return append(appendUnsigned(code, len(contents)), contents...)
}

func readModule(file reader) *module {
	m := &module{preamble: file.take(preambleSize)}
	for len(file) > 0 {
		id := file.take(1)[0]
		r := reader(file.take(file.unsigned()))
		if id == customSection {
			switch whole := r; string(r.take(r.unsigned())) {
			case "producers":
				m.producers = r
			case "name":
				m.sections = append(m.sections, section{id, whole})
			}
			continue
		}
		m.sections = append(m.sections, section{id, r})
		for range r.unsigned() {
			switch id {
			case importSection:
				m.imports++
			case functionSection:
				m.types = append(m.types, r.unsigned())
			case codeSection:
				m.bodies = append(m.bodies, r.take(r.unsigned()))
			case dataSection:
				expect(bytes.Equal(r.take(2), []byte{0, opI32Const}), "a data segment has no constant address")
				address := int(r.signed())
				r.take(1)
				data := r.take(r.unsigned())
				m.memory = append(m.memory, make([]byte, max(address+len(data)-len(m.memory), 0))...)
				copy(m.memory[address:], data)
			}
		}
	}
	return m
}

func (m *module) bytes() []byte {
	file := bytes.Clone(m.preamble)
	for _, s := range m.sections {
		switch s.id {
		case codeSection:
			s.contents = appendUnsigned(nil, len(m.bodies))
			for _, body := range m.bodies {
				s.contents = appendSized(s.contents, body)
			}
		case dataSection:
			s.contents = dataSegments(m.memory)
		}
		file = appendSized(append(file, s.id), s.contents)
	}
	return file
}

func dataSegments(memory []byte) []byte {
	var segments []byte
	count, gap := 0, make([]byte, segmentGap)
	for rest := bytes.TrimLeft(memory, "\x00"); len(rest) > 0; count++ {
		data, after, _ := bytes.Cut(rest, gap)
		segments = appendSigned(append(segments, 0, opI32Const), int64(len(memory)-len(rest)))
		segments = appendSized(append(segments, opEnd), data)
		rest = bytes.TrimLeft(after, "\x00")
	}
	return append(appendUnsigned(nil, count), segments...)
}
