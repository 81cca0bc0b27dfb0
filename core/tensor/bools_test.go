package tensor

import "testing"

func TestStrayBoolsAreFoundAnywhere(t *testing.T) {
	for at := range 19 {
		bools := New(Bool, 19)
		bools.Data[at] = 2 << (at % 7)
		if bools.NormalizeBools(); bools.Data[at] != 1 || bools.HasStrayBools() {
			t.Errorf("a stray bool at %d left %v", at, bools.Data)
		}
	}
}
