package tensor

import "testing"

func TestEveryByteBecomesZeroOrOne(t *testing.T) {
	bools := New(Bool, 2*256+3)
	for i := range bools.Data {
		bools.Data[i] = byte(i / 2 * (i % 2))
	}
	bools.NormalizeBools()
	for i, got := range bools.Data {
		if want := min(byte(i/2*(i%2)), 1); got != want {
			t.Errorf("byte %d is %d, want %d", i, got, want)
		}
	}
}
