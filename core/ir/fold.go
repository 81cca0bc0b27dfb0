package ir

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"weak"

	"ortolan/core/dim"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

const (
	// A fold may give this many bytes, plus foldGrowth times those that it reads or, if fewer, that the model's files hold.
	// Larger results, such as broadcast zeros, are cheaper to make in each run than to keep.
	foldAllowance = 16 << 10
	foldGrowth    = 8
	// maxFoldWork bounds the multiplications of a fold, which runs on the portable kernels.
	maxFoldWork = 1 << 26
	// Nothing can stop a load or a lowering, so all the folds of one may do only foldRation multiplications, and rationPerByte
	// for each byte of the model's files. After that, each may do leastRation. The rest is left to runs, which take a time limit.
	foldRation, rationPerByte, leastRation = 1 << 29, 64, 1 << 11
	// Constants from this size up are shared between the lowerings of a model.
	sharedSize = 1 << 10
)

// Evaluator runs one node on concrete inputs, with the current sizes.
type Evaluator func(node *Node, in []tensor.Tensor, deadline *limit.Deadline) []tensor.Tensor

// Folder computes constants for all the lowerings of one model. A weight that
// lowering derives from another is computed, and so packed, only once.
type Folder struct {
	evaluate Evaluator
	shared   map[string]weak.Pointer[Storage]
	sweepAt  int
	fileSize int
	// maxBytes bounds a result that is larger than its sources.
	maxBytes int
	deadline *limit.Deadline
	ration   int
}

// NewFolder returns a folder that computes with evaluate, for a model whose files have the given size.
func NewFolder(evaluate Evaluator, fileSize, maxBytes int, deadline *limit.Deadline) *Folder {
	return &Folder{evaluate: evaluate, deadline: deadline, fileSize: fileSize, maxBytes: maxBytes, shared: map[string]weak.Pointer[Storage]{}}
}

// Renew starts the ration of a load or a lowering.
func (f *Folder) Renew() { f.ration = foldRation + rationPerByte*f.fileSize }

// fixed reports whether a node's geometry is the same for all inputs.
func (n *Node) fixed() bool {
	for _, values := range [][]*Value{n.In, n.Out} {
		if slices.ContainsFunc(values, func(v *Value) bool { return !v.Shape.Fixed() }) {
			return false
		}
	}
	return n.SettledByShapes()
}

// SettledByShapes reports whether the node does the same work whenever its inputs and outputs have the same extents.
func (n *Node) SettledByShapes() bool {
	switch op := n.Op.(type) {
	case View:
		return !slices.ContainsFunc(op.Axes, func(axis ViewAxis) bool { return !axis.Start.Fixed() })
	case Pad:
		return op.Before.Fixed()
	case Locate:
		return op.Extents.Fixed() && op.Strides.Fixed() && op.Steps.Fixed()
	case Host:
		return !op.Varies
	case Attention, Dequantize, Literal, Recur:
		return false
	}
	return true
}

func (v *Value) bytesNow() int {
	extents := make([]int, 0, 8)
	for _, extent := range v.Shape {
		extents = append(extents, extent.Now())
	}
	return tensor.Bytes(v.Type, extents)
}

// fold returns nil for a node that must run.
func (f *Folder) fold(node *Node) []*Constant {
	if slices.ContainsFunc(node.In, func(v *Value) bool { return v.Constant == nil }) || !node.fixed() {
		return nil
	}
	first := node.Out[0]
	if _, reshapes := node.Op.(Reshape); reshapes {
		return []*Constant{{first.Type, first.Shape.Now(), node.In[0].Constant.Storage}}
	}
	if !f.affordable(node) {
		return nil
	}
	key := sharingKey(node)
	if storage := f.shared[key].Value(); storage != nil {
		return []*Constant{{first.Type, first.Shape.Now(), storage}}
	}
	var constants []*Constant
	if key != "" && node.transposesMatrix() {
		constants = append(constants, newTransposition(node.In[0].Constant, func() []byte { return f.compute(node, nil)[0].Data }))
	} else {
		var results []tensor.Tensor
		if f.ration = max(f.ration, leastRation); !f.deadline.Ration(&f.ration, func() { results = f.compute(node, f.deadline) }) {
			return nil
		}
		for _, result := range results {
			constants = append(constants, NewSoleConstant(result))
		}
	}
	if key != "" {
		f.share(key, constants[0].Storage)
	}
	return constants
}

func (f *Folder) compute(node *Node, deadline *limit.Deadline) []tensor.Tensor {
	for _, value := range slices.Concat(node.In, node.Out) {
		deadline.Spend(value.Shape.Count().Now())
	}
	in := make([]tensor.Tensor, len(node.In))
	for i, value := range node.In {
		in[i] = value.Constant.Tensor()
	}
	return f.evaluate(node, in, deadline)
}

func (n *Node) transposesMatrix() bool {
	view, ok := n.Op.(View)
	return ok && n.In[0].Type == tensor.Float32 && slices.Equal(view.Axes, []ViewAxis{{From: 1, Step: 1}, {From: 0, Step: 1}}) &&
		n.Out[0].Shape.Count() == n.In[0].Shape.Count()
}

// affordable always holds for a node that only rearranges one constant.
func (f *Folder) affordable(node *Node) bool {
	read, largest := 0, 0
	for _, in := range node.In {
		read, largest = read+in.bytesNow(), max(largest, in.bytesNow())
	}
	allowance := max(largest, min(foldAllowance+foldGrowth*min(read, f.fileSize), f.maxBytes))
	if slices.ContainsFunc(node.Out, func(v *Value) bool { return v.bytesNow() > allowance }) {
		return false
	}
	terms := 0
	switch node.Op.(type) {
	case Map:
		return !slices.ContainsFunc(node.In, func(v *Value) bool { return v.Constant.narrow })
	case MatMul, IntegerMatMul, BlockMatMul:
		terms = node.In[0].Shape[node.In[0].Rank()-1].Now()
	case Conv, IntegerConv:
		terms = tensor.Count(node.In[1].Shape[1:].Now())
	case Pool:
		terms = tensor.Count(node.In[0].Shape.Now())
	}
	return terms <= maxFoldWork/max(tensor.Count(node.Out[0].Shape.Now()), 1)
}

// sharingKey identifies a large result, or is empty. Primitives that hold a function have no identity.
func sharingKey(node *Node) string {
	switch node.Op.(type) {
	case Host, Resample:
		return ""
	}
	if node.Out[0].bytesNow() < sharedSize {
		return ""
	}
	key := appendList(appendOp(make([]byte, 0, 256), node.Op), node.Out[0].Shape.Now()...)
	for _, in := range node.In {
		key = appendList(append(key, byte(in.Type)), in.Constant.Shape...)
		if in.bytesNow() < sharedSize {
			key = append(key, in.Constant.bytes()...)
		} else {
			key = appendList(key, int(in.Constant.serial))
		}
	}
	return string(key)
}

// appendOp spells out the primitives that most folds have, which is ten times as fast as fmt.
func appendOp(key []byte, op Op) []byte {
	switch op := op.(type) {
	case Map:
		key = appendList(append(key, 'M'), len(op.Program))
		for _, in := range op.Program {
			key = appendList(key, int(in.Op), int(in.Type), in.Args[0], in.Args[1], in.Args[2], int(math.Float64bits(in.Float)), int(in.Int))
		}
	case View:
		key = appendList(append(key, 'V'), len(op.Axes))
		for _, axis := range op.Axes {
			key = appendList(key, axis.From, axis.Start.Now(), axis.Step)
		}
	default:
		key = fmt.Appendf(key, "%T%v", op, op)
	}
	return key
}

func appendList(key []byte, numbers ...int) []byte {
	key = append(key, byte(len(numbers)))
	for _, number := range numbers {
		key = binary.AppendUvarint(key, uint64(number))
	}
	return key
}

var identitySeed = maphash.MakeSeed()

func (f *Folder) share(key string, storage *Storage) {
	if len(f.shared) >= f.sweepAt {
		maps.DeleteFunc(f.shared, func(_ string, storage weak.Pointer[Storage]) bool { return storage.Value() == nil })
		f.sweepAt = 2*len(f.shared) + 64
	}
	f.shared[key] = weak.Make(storage)
	// A result that was collected and is computed again keeps its identity, so that what was derived from it is still found.
	storage.serial = int64(maphash.String(identitySeed, key))
}

// Number gives the value of a constant that has one element, of a numeric or bool type.
func (v *Value) Number() (float64, bool) {
	if v.Constant == nil || !v.Type.Is(tensor.Numbers|tensor.Bools) || v.Shape.Count() != dim.One {
		return 0, false
	}
	return v.Type.Float(v.Constant.bytes(), 0), true
}
