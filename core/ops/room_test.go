package ops_test

import (
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Each of these nodes needs lists that are several times the size of its tensors.
func TestListsStayWithinTheMemoryLimit(t *testing.T) {
	defer func(room int) { tensor.Room = room }(tensor.Room)
	const count = 1 << 17
	words := tensor.Tensor{Type: tensor.String, Shape: []int{1}, Strings: []string{"a"}}
	box, classes := tensor.New(tensor.Float32, 1, 1, 4), tensor.New(tensor.Float32, 1, count, 1)
	examples := []example{
		{"many strings", "Expand", 13, nil, tensors{words, ints(count)}, nil, fault.Limit},
		{"many classes", "NonMaxSuppression", 11, nil, tensors{box, classes, ints(1)}, nil, fault.Limit},
		{"many sizes", "SplitToSequence", 11, nil, tensors{floats(1), tensor.New(tensor.Int32, 3*count/2)}, nil, fault.Limit},
	}
	tensor.Room = 10 * count
	checkAll(t, examples)
}

func TestLongListsDecideNoShape(t *testing.T) {
	const count = 1 << 17
	checkAll(t, []example{
		{"sizes", "Split", 13, nil, tensors{floats(1), tensor.New(tensor.Int64, count)}, nil, fault.Limit},
		{"scales", "Upsample", 9, nil, tensors{floats(1), tensor.New(tensor.Float32, count)}, nil, fault.Limit},
	})
}
