package main

import "slices"

// layout nests a function's segments in blocks and loops, in the order that they have.
//
// A label is a segment that the dispatch table reaches. Its block opens at the top of the function, so no loop can hold one.
// Every forward jump is direct. A backward jump is direct where it closes a loop with no label inside and one way in.
type layout struct {
	segments [][]instruction
	// live is false for a segment that nothing reaches.
	live    []bool
	jumps   []jump
	isLabel []bool
	labels  []int
	// loopEnd is the last segment of the loop that starts at a segment, or -1.
	loopEnd []int

	out []instruction
	// open holds the enclosing blocks and loops, outermost first.
	open []scope
}

type jump struct{ from, to int }

// scope is what a branch names: the block that ends before a segment, or the loop that starts at it.
type scope struct {
	op      byte
	segment int
}

var dispatchLoop = scope{opLoop, -1}

// newLayout takes the segments that are entered from outside, other than through a return address.
func newLayout(segments [][]instruction, entries []int, segmentOf func(pc int64) int) *layout {
	n := len(segments)
	l := &layout{segments: segments, live: make([]bool, n), isLabel: make([]bool, n), loopEnd: make([]int, n)}
	for _, entry := range entries {
		l.isLabel[entry] = true
		l.visit(entry, segmentOf)
	}
	for l.addLabels() {
	}
	for i, isLabel := range l.isLabel {
		if isLabel {
			l.labels = append(l.labels, i)
		}
	}
	return l
}

func (l *layout) visit(i int, segmentOf func(int64) int) {
	if i == len(l.segments) || l.live[i] {
		return
	}
	l.live[i] = true
	var last instruction
	for _, last = range l.segments[i] {
		switch last.op {
		case opJump, opJumpIf:
			l.jumps = append(l.jumps, jump{i, int(last.number)})
			l.visit(int(last.number), segmentOf)
		case opResumeAt:
			l.isLabel[segmentOf(last.number)] = true
			l.visit(segmentOf(last.number), segmentOf)
		}
	}
	if last.op != opJump && last.op != opReturn {
		l.visit(i+1, segmentOf)
	}
}

// addLabels finds the loops, makes a label of each target that no inner block or loop can serve, and reports whether there was one.
func (l *layout) addLabels() (added bool) {
	label := func(i int) {
		added = added || !l.isLabel[i]
		l.isLabel[i] = true
	}
	for i := range l.loopEnd {
		l.loopEnd[i] = -1
	}
	for _, j := range l.jumps {
		if j.to <= j.from {
			l.loopEnd[j.to] = max(l.loopEnd[j.to], j.from)
		} else if slices.Contains(l.isLabel[j.from+1:j.to], true) {
			label(j.to)
		}
	}
	for start, end := range slices.Backward(l.loopEnd) {
		if end < 0 {
			continue
		}
		for inner := start + 1; inner <= end; inner++ {
			end = max(end, l.loopEnd[inner])
		}
		enters := func(j jump) bool { return j.from < start && start < j.to && j.to <= end }
		if slices.Contains(l.isLabel[start+1:end+1], true) || slices.ContainsFunc(l.jumps, enters) {
			label(start)
			end = -1
		}
		l.loopEnd[start] = end
	}
	return added
}

func (l *layout) labelOf(segment int) int {
	label, found := slices.BinarySearch(l.labels, segment)
	expect(found, "a return address has no label")
	return label
}

func (l *layout) emit(code ...instruction) { l.out = append(l.out, code...) }

func (l *layout) begin(s scope) {
	l.open = append(l.open, s)
	l.emit(opening(s.op))
}

func (l *layout) end() {
	l.open = l.open[:len(l.open)-1]
	l.emit(instruction{op: opEnd})
}

// code returns the function's instructions, with its last end.
func (l *layout) code() []instruction {
	if slices.ContainsFunc(l.jumps, func(j jump) bool { return j.to <= j.from && l.loopEnd[j.to] < 0 }) {
		l.begin(dispatchLoop)
	}
	table := appendUnsigned(nil, len(l.labels))
	for i, label := range slices.Backward(l.labels) {
		l.begin(scope{opBlock, label})
		table = appendUnsigned(table, len(l.labels)-i)
	}
	// Any other number than a label's is a return address.
	l.emit(opening(opBlock), instruction{op: opLocalGet, number: localPC}, instruction{op: opBrTable, rest: string(append(table, 0))}, instruction{op: opEnd})
	l.emit(pushArgument...)
	for i, next := range append(slices.Clone(l.labels[1:]), len(l.segments)) {
		l.end()
		l.sequence(l.labels[i], next-1, false)
	}
	if len(l.open) > 0 {
		l.end()
	}
	return append(l.out, instruction{op: opUnreachable}, instruction{op: opEnd})
}

// sequence emits segments that are entered only at the first. inLoop says that its loop is open already.
func (l *layout) sequence(first, last int, inLoop bool) {
	isLoop := func(i int) bool { return l.loopEnd[i] >= 0 && (i > first || !inLoop) }
	var items []int
	for i := first; i <= last; i++ {
		if items = append(items, i); isLoop(i) {
			i = l.loopEnd[i]
		}
	}
	// A block opens at the item that first jumps to its end, or earlier if it has to enclose another.
	opens := map[int]int{}
	for at, target := range items[1:] {
		start := target
		for _, j := range l.jumps {
			if j.to == target {
				start = min(start, j.from)
			}
		}
		for _, item := range slices.Backward(items[:at+1]) {
			if start < item {
				if inner, isTarget := opens[item]; isTarget {
					start = min(start, inner)
				}
			} else if start < target {
				opens[target] = item
				break
			}
		}
	}
	for at, item := range items {
		if _, isTarget := opens[item]; isTarget {
			l.end()
		}
		for _, target := range slices.Backward(items[at:]) {
			if start, isTarget := opens[target]; isTarget && start == item {
				l.begin(scope{opBlock, target})
			}
		}
		if isLoop(item) {
			l.begin(scope{opLoop, item})
			l.sequence(item, l.loopEnd[item], true)
			l.end()
		} else if l.live[item] {
			l.segment(item)
		}
	}
}

func (l *layout) segment(i int) {
	depth := 0
	for _, in := range l.segments[i] {
		depth += in.nesting()
		if in.op != opJump && in.op != opJumpIf {
			l.emit(in)
			continue
		}
		target := scope{opBlock, int(in.number)}
		if target.segment <= i {
			target.op = opLoop
			if l.loopEnd[target.segment] < 0 {
				l.emit(instruction{op: opI32Const, number: int64(l.labelOf(target.segment))}, instruction{op: opLocalSet, number: localPC})
				target = dispatchLoop
			}
		}
		place := slices.Index(l.open, target)
		expect(place >= 0, "a jump has no enclosing target")
		l.emit(instruction{op: opBr + in.op - opJump, number: int64(depth + len(l.open) - 1 - place)})
	}
}
