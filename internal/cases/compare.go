package cases

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"ortolan/core"
	"ortolan/core/tensor"
)

// Compare needs equal types and shapes, floats within a tolerance, and all other elements equal.
func Compare(got, want core.Tensor, relative, absolute float64) error {
	if got.Type != want.Type || !slices.Equal(got.Shape, want.Shape) {
		return fmt.Errorf("got %v%v, want %v%v", got.Type, got.Shape, want.Type, want.Shape)
	}
	switch {
	case got.Type.Container():
		return compareItems(got, want, relative, absolute)
	case got.Type == tensor.String && !slices.Equal(got.Strings, want.Strings):
		return fmt.Errorf("got %q, want %q", got.Strings, want.Strings)
	case got.Type.Is(tensor.Floats):
		for i := range got.Count() {
			a, b := got.Type.Float(got.Data, i), want.Type.Float(want.Data, i)
			near := !math.IsInf(b, 0) && math.Abs(a-b) <= absolute+relative*math.Abs(b)
			if a != b && !near && (!math.IsNaN(a) || !math.IsNaN(b)) {
				return fmt.Errorf("element %d of %v is %v, want %v", i, got.Shape, a, b)
			}
		}
	case !bytes.Equal(got.Data, want.Data):
		return fmt.Errorf("got the bytes %.64x, want %.64x", got.Data, want.Data)
	}
	return nil
}

// compareItems is Compare for two containers of one type. The order of a map's entries does not matter.
func compareItems(got, want core.Tensor, relative, absolute float64) error {
	if len(got.Items) != len(want.Items) {
		return fmt.Errorf("got a %v of %d, want %d", got.Type, len(got.Items), len(want.Items))
	}
	if got.Type == tensor.Map {
		got, want = sortedByKey(got), sortedByKey(want)
	}
	for i := range got.Items {
		if err := Compare(got.Items[i], want.Items[i], relative, absolute); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

func sortedByKey(m core.Tensor) core.Tensor {
	keys, order, sorted := m.Items[0], make([]int, m.Items[0].Count()), m.Clone()
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if keys.Type == tensor.String {
			return cmp.Compare(keys.Strings[a], keys.Strings[b])
		}
		return cmp.Compare(keys.Type.Int(keys.Data, a), keys.Type.Int(keys.Data, b))
	})
	for column, source := range m.Items {
		for to, from := range order {
			if source.Type == tensor.String {
				sorted.Items[column].Strings[to] = source.Strings[from]
			} else {
				source.Type.Copy(sorted.Items[column].Data, to, 1, source.Data, from, 1, 1)
			}
		}
	}
	return sorted
}
