package dim

import (
	"math"
	"math/big"
	"testing"

	"ortolan/core/fault"
)

func TestArithmeticIsExactOrRefused(t *testing.T) {
	values := []int{math.MinInt64, math.MinInt64 + 1, -1 << 32, -7, -2, -1, 0, 1, 2, 7, 1 << 31, 1 << 32, math.MaxInt64}
	floor := func(z, a, b *big.Int) *big.Int {
		if b.Sign() == 0 {
			return nil
		}
		ratio := new(big.Rat).SetFrac(a, b)
		return z.Div(ratio.Num(), ratio.Denom())
	}
	operations := map[string]struct {
		checked func(a, b Dim) Dim
		exact   func(z, a, b *big.Int) *big.Int
	}{"+": {Dim.Add, (*big.Int).Add}, "-": {Dim.Sub, (*big.Int).Sub}, "*": {Dim.Mul, (*big.Int).Mul}, "/": {Dim.FloorDiv, floor}}
	for name, operation := range operations {
		for _, a := range values {
			for _, b := range values {
				var got Dim
				err := fault.Try(func() { got = operation.checked(new(Tape).Symbol(a), Of(b)) })
				want := operation.exact(new(big.Int), big.NewInt(int64(a)), big.NewInt(int64(b)))
				if fits := want != nil && want.IsInt64(); fits != (err == nil) || fits && int64(got.Now()) != want.Int64() {
					t.Errorf("%d %s %d gave %v and %v, want %v", a, name, b, got, err, want)
				}
			}
		}
	}
}

func TestReplayKeepsDecisions(t *testing.T) {
	var tape Tape
	n := tape.Symbol(5)
	half := n.Sub(Of(8)).CeilDiv(Of(2))
	n.Mul(n)
	if !n.Less(Of(10)) || half.Now() != -1 {
		t.Fatalf("half of -3, rounded up, is %v", half)
	}
	if !tape.Replay([]int{9}) || half.Now() != 1 {
		t.Errorf("a replay with 9 gave %v, want 1", half)
	}
	if tape.Replay([]int{10}) || tape.Replay([]int{-1 << 40}) {
		t.Error("a replay passed a guard that fails, or an overflow")
	}
}
