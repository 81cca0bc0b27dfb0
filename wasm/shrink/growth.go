package main

import (
	"bytes"
	"slices"
)

const memorySection, globalSection = 5, 6

var memoryGrow, memorySize = []byte{0x40, 0}, []byte{0x3f, 0}

func (m *module) section(id byte) *section {
	return &m.sections[slices.IndexFunc(m.sections, func(s section) bool { return s.id == id })]
}

// growAhead makes runtime.growMemory give Go what the memory already has, so a host may grow it once for all the weights.
// Go asks for half a megabyte at a time, and V8 may collect its own heap at each growth of a large memory.
// So the least growth rises with the square of the size: half a megabyte at 128 MB, and 32 MB at 1 GB.
func (m *module) growAhead(function int) {
	globals, limits := m.section(globalSection), reader(m.section(memorySection).contents[2:])
	declared := reader(globals.contents)
	given := declared.unsigned()
	expect(given < 0x7f && bytes.Contains(m.bodies[function], memoryGrow), "growMemory does not grow the memory")
	// The new global is a mutable i32, and counts the pages that Go has been given.
	globals.contents = slices.Concat([]byte{byte(given + 1)}, declared, appendSigned([]byte{0x7f, 1, 0x41}, int64(limits.unsigned())), []byte{0x0b})
	get, set := []byte{0x23, byte(given)}, []byte{0x24, byte(given)}
	// Local 0, the place to resume at, has been read by now. It holds the pages that Go is to have.
	wanted := []byte{0x20, 0}
	tooFew, lacking := slices.Concat(wanted, memorySize, []byte{0x4b}), slices.Concat(wanted, memorySize, []byte{0x6b})
	scaled := slices.Concat(memorySize, []byte{0x41, 5, 0x76})
	least := slices.Concat(scaled, scaled, []byte{0x6c, 0x41, 9, 0x76}) // size² >> 19
	code := slices.Concat(
		get, []byte{0x6a, 0x21, 0}, // wanted = pages + given
		tooFew, []byte{0x04, 0x40}, least, lacking, least, lacking, []byte{0x4b, 0x1b}, memoryGrow, []byte{0x1a, 0x0b}, // if too few, grow(max(least, lacking))
		tooFew, []byte{0x04, 0x40}, lacking, memoryGrow, []byte{0x1a, 0x0b}, // if still too few, grow(lacking)
		tooFew, []byte{0x04, 0x7f, 0x41, 0x7f, 0x05}, wanted, set, []byte{0x41, 0, 0x0b}, // if still too few, give -1; else given = wanted, and give 0
	)
	at := bytes.LastIndex(m.bodies[function], memoryGrow)
	m.bodies[function] = slices.Concat(m.bodies[function][:at], code, m.bodies[function][at+len(memoryGrow):])
}
