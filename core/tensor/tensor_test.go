package tensor

import (
	"math"
	"testing"

	"ortolan/core/fault"
)

func TestBytes(t *testing.T) {
	for _, test := range []struct {
		typ   Type
		shape []int
		want  int
	}{
		{Uint4, []int{1023}, 512}, {Uint4, []int{1024}, 512}, {Uint8, []int{1023}, 1023}, {Int2, []int{3, 3}, 3},
		{Float4E2M1, nil, 1}, {Float6E2M3, []int{9}, 7}, {Complex128, []int{2}, 32}, {Float64, []int{1 << 62, 1 << 62, 0}, 0}, {Int4, []int{math.MaxInt64}, 1 << 62},
	} {
		if got := Bytes(test.typ, test.shape); got != test.want {
			t.Errorf("%v%v has %d bytes, want %d", test.typ, test.shape, got, test.want)
		}
	}
	for _, shape := range [][]int{{-1}, {0, -1}, {1 << 32, 1 << 32}, {1 << 62}} {
		if fault.Try(func() { Bytes(Float32, shape) }) == nil {
			t.Errorf("shape %v was accepted", shape)
		}
	}
}

func TestMinifloatsRoundToNearestEven(t *testing.T) {
	for typ, format := range minifloats {
		if format == nil {
			continue
		}
		for code := range format.largest {
			low, high := format.decode(code), format.decode(code+1)
			middle := (low + high) / 2
			if format.encode(low) != code || format.encode(middle) != code+code%2 ||
				format.encode(math.Nextafter(middle, low)) != code || format.decode(format.encode(-high)) != -high {
				t.Fatalf("%v rounds wrongly between %v and %v", Type(typ), low, high)
			}
		}
	}
	for typ, want := range map[Type]float64{Float16: 65504, Float8E4M3FN: 448, Float8E4M3FNUZ: 240, Float8E5M2: 57344, Float4E2M1: 6, Float6E2M3: 7.5, Float6E3M2: 28} {
		if got := typ.Largest(); got != want {
			t.Errorf("the largest %v is %v, want %v", typ, got, want)
		}
	}
}

func TestPoolKeepsWhatIsInternedDuringARun(t *testing.T) {
	text := func(value string) Tensor { return Tensor{Type: String, Strings: []string{value}} }
	pool := NewPool()
	pool.Lend(text("input"))
	constant := pool.Intern(text("constant"))
	pool.Lend(text("result"))
	pool.Reclaim()
	pool.Lend(text("next"))
	if got := pool.Resolve(constant).Strings[0]; got != "constant" || pool.handles["result"] != 0 {
		t.Errorf("the constant reads %q, and the pool holds %q", got, pool.texts)
	}
}
