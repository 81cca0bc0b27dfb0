package tensor

import "testing"

func TestStrayBoolsAreFoundAnywhere(t *testing.T) {
	for at := range 139 {
		bools := New(Bool, 139)
		bools.Data[at] = 2 << (at % 7)
		if bools.NormalizeBools(); bools.Data[at] != 1 || bools.HasStrayBools() {
			t.Errorf("a stray bool at %d left %v", at, bools.Data)
		}
	}
}
