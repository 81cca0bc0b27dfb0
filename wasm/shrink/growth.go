package main

import (
	"bytes"
	"slices"
)

const globalSection = 6

var memoryGrow = []byte{0x40, 0}

// growAhead makes runtime.growMemory take a sixteenth more than Go asks for, and serve later calls from that.
// Go asks for half a megabyte at a time, and V8 may collect its own heap at each growth of a large memory.
func (m *module) growAhead(function int) {
	globals := &m.sections[slices.IndexFunc(m.sections, func(s section) bool { return s.id == globalSection })]
	declared := reader(globals.contents)
	spare := declared.unsigned()
	expect(spare < 0x7f && bytes.Contains(m.bodies[function], memoryGrow), "growMemory does not grow the memory")
	// The new global is a mutable i32, and counts the pages that Go has not been given yet.
	globals.contents = slices.Concat([]byte{byte(spare + 1)}, declared, []byte{0x7f, 1, 0x41, 0, 0x0b})
	get, set := []byte{0x23, byte(spare)}, []byte{0x24, byte(spare)}
	// Local 0, the place to resume at, has been read by now. It holds the pages that are lacking.
	lacking := []byte{0x20, 0}
	code := slices.Concat(
		get, []byte{0x6b, 0x22, 0, 0x41, 0, 0x4a, 0x04, 0x7f}, // if (lacking = pages - spare) > 0
		[]byte{0x3f, 0, 0x41, 4, 0x76}, set, // spare = memory.size >> 4
		lacking, get, []byte{0x6a}, memoryGrow, []byte{0x41, 0x7f, 0x46, 0x04, 0x7f}, // if grow(lacking + spare) == -1
		[]byte{0x41, 0}, set, lacking, memoryGrow, // spare = 0; give grow(lacking)
		[]byte{0x05, 0x41, 0, 0x0b, 0x05},           // else give 0; else
		[]byte{0x41, 0}, lacking, []byte{0x6b}, set, // spare = -lacking
		[]byte{0x41, 0, 0x0b}, // give 0
	)
	at := bytes.LastIndex(m.bodies[function], memoryGrow)
	m.bodies[function] = slices.Concat(m.bodies[function][:at], code, m.bodies[function][at+len(memoryGrow):])
}
