package dim

import "math"

type operator uint8

const (
	symbol operator = iota
	add
	sub
	mul
	floorDiv
	less
	equal
	minimum
	maximum
	scale // a times the float64 whose bits are b, rounded down
)

var operatorNames = [...]string{add: "+", sub: "-", mul: "*", floorDiv: "/", scale: "scaled by the float"}

// apply reports false for an overflow or a division by zero.
func (op operator) apply(a, b int) (int, bool) {
	switch op {
	case add:
		return a + b, (a+b > a) == (b > 0)
	case sub:
		return a - b, (a-b < a) == (b > 0)
	case mul:
		return a * b, a == 0 || (a*b/a == b && (a != -1 || b != math.MinInt))
	case floorDiv:
		if b == 0 || (a == math.MinInt && b == -1) {
			return 0, false
		}
		if a%b != 0 && (a < 0) != (b < 0) {
			return a/b - 1, true
		}
		return a / b, true
	case less:
		return boolean(a < b), true
	case equal:
		return boolean(a == b), true
	case minimum:
		return min(a, b), true
	case maximum:
		return max(a, b), true
	default:
		product := math.Floor(float64(float32(float64(a) * math.Float64frombits(uint64(b)))))
		return int(product), math.Abs(product) < 1<<63
	}
}

func boolean(b bool) int {
	if b {
		return 1
	}
	return 0
}

type formula struct {
	op   operator
	a, b Dim
}

type term struct {
	formula
	tape  *Tape
	value int
	// A pinned term is a guard: a replay must give it the same value.
	pinned bool
}

// Tape records how sizes follow from symbols, and every decision that was taken on them.
type Tape struct {
	symbols []*term
	derived []*term
	known   map[formula]*term
}

// Symbol adds an unknown, whose value is the given one until the next Replay.
func (t *Tape) Symbol(value int) Dim {
	unknown := &term{tape: t, value: value}
	t.symbols = append(t.symbols, unknown)
	return Dim{term: unknown}
}

func (t *Tape) record(f formula, value int) Dim {
	if t.known == nil {
		t.known = map[formula]*term{}
	}
	recorded := t.known[f]
	if recorded == nil {
		recorded = &term{formula: f, tape: t, value: value}
		t.known[f] = recorded
		t.derived = append(t.derived, recorded)
	}
	return Dim{term: recorded}
}

// Replay gives the symbols new values, in the order of their creation, and
// recomputes every Dim. It reports false where a recorded decision would now go
// the other way, or the arithmetic overflows. The Dims are then meaningless until
// a replay succeeds.
func (t *Tape) Replay(values []int) bool {
	for i, unknown := range t.symbols {
		unknown.value = values[i]
	}
	for _, derived := range t.derived {
		value, ok := derived.op.apply(derived.a.Now(), derived.b.Now())
		if !ok || (derived.pinned && value != derived.value) {
			return false
		}
		derived.value = value
	}
	return true
}
