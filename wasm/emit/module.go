// Package emit writes WebAssembly binaries from structured Go code.
package emit

import "encoding/binary"

const (
	typeInt    = 0x7f
	typeVector = 0x7b
	noResult   = 0x40
	end        = 0x0b
)

// leastPages is less than any Go program's memory. Where an engine checks bounds in code, as workerd
// does, an offset within the declared minimum needs one comparison, and any other needs two.
const leastPages = 16

// Module is a list of functions over one imported memory, env.memory.
// Each function takes 32-bit integers and returns nothing.
type Module struct {
	functions []*Func
	// Table holds the functions that CallIndirect can reach. They take one parameter.
	Table []*Func
	// Exports are exported under their names.
	Exports []*Func
}

const maxParameters = 4

// Func adds a function. Its name shows in profilers.
func (m *Module) Func(name string, parameters int) *Func {
	f := &Func{name: name, index: len(m.functions), parameters: parameters, constants: map[[16]byte]Vec{}}
	m.functions = append(m.functions, f)
	return f
}

func unsigned(value int) []byte { return binary.AppendUvarint(nil, uint64(value)) }

func signed(value int32) []byte {
	var encoded []byte
	for ; value < -64 || value > 63; value >>= 7 {
		encoded = append(encoded, byte(value)|0x80)
	}
	return append(encoded, byte(value)&0x7f)
}

func join(parts ...[]byte) []byte {
	var joined []byte
	for _, part := range parts {
		joined = append(joined, part...)
	}
	return joined
}

func sized(content []byte) []byte { return join(unsigned(len(content)), content) }

func list[T any](items []T, encode func(T) []byte) []byte {
	encoded := unsigned(len(items))
	for _, item := range items {
		encoded = append(encoded, encode(item)...)
	}
	return encoded
}

func section(id byte, parts ...[]byte) []byte { return join([]byte{id}, sized(join(parts...))) }

// Encode gives the binary.
func (m *Module) Encode() []byte {
	// Type n takes n parameters.
	signatures := [][]byte{nil}
	for range maxParameters {
		signatures = append(signatures, join(signatures[len(signatures)-1], []byte{typeInt}))
	}
	index := func(f *Func) []byte { return unsigned(f.index) }
	return join(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, list(signatures, func(parameters []byte) []byte { return join([]byte{0x60}, sized(parameters), []byte{0}) })),
		section(2, []byte{1}, sized([]byte("env")), sized([]byte("memory")), []byte{2, 0, leastPages}),
		section(3, list(m.functions, func(f *Func) []byte { return unsigned(f.parameters) })),
		section(4, []byte{1, 0x70, 0}, unsigned(len(m.Table))),
		section(7, list(m.Exports, func(f *Func) []byte { return join(sized([]byte(f.name)), []byte{0}, index(f)) })),
		section(9, []byte{1, 0}, I(0).code, []byte{end}, list(m.Table, index)),
		section(10, list(m.functions, func(f *Func) []byte { return sized(f.encode()) })),
		section(0, sized([]byte("name")), section(1, list(m.functions, func(f *Func) []byte { return join(index(f), sized([]byte(f.name))) }))),
	)
}
