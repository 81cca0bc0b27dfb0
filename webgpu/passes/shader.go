package passes

import (
	"strconv"
	"strings"
)

// marks are what unrolls a part: a line that has one is repeated, with the numbers from 0 in its place.
// Not every driver unrolls a loop, and one that does not keeps arrays out of registers and waits for each load in turn.
const marks = "#$?"

// Shader is a compute shader with the entry point main. Its bindings in group 0 are the
// parameters, the result, Reads read-only buffers and, if it Defers, the status word.
// It is cheap to make and to compare, because a decoder plans its steps again for each token.
type Shader struct {
	Reads int
	// Defers is set for a shader that may find data that only the CPU can deal with, such as an index
	// out of range. It then sets the status word, and the run is repeated on the CPU.
	Defers bool

	declarations string
	// parts point to variables of package shaders.
	parts   [12]*string
	repeats [len(marks)]int
}

// Source assembles the WGSL.
func (s Shader) Source() string {
	text := ""
	for _, part := range s.parts {
		if part != nil {
			text += *part
		}
	}
	for i, count := range s.repeats {
		text = unroll(text, marks[i:i+1], count)
	}
	return s.declarations + text
}

func unroll(part, mark string, count int) string {
	var text []byte
	for line := range strings.Lines(part) {
		if !strings.Contains(line, mark) || strings.HasPrefix(strings.TrimSpace(line), "//") {
			text = append(text, line...)
			continue
		}
		for i := range count {
			text = append(text, strings.ReplaceAll(line, mark, strconv.Itoa(i))...)
		}
	}
	return string(text)
}
