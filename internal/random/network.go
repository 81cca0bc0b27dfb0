package random

import "ortolan/core/tensor"

// Network adds a few layers of the kinds that the optimiser rewrites. x is
// [batch, channels, height, width], and the result suits any sizes but the channels.
// It returns every value that it made, in order.
func (m *Model) Network(x string, channels int) []string {
	n := &network{Model: m, x: x, channels: channels}
	for range m.Between(2, 7) {
		Pick(m, n.conv, n.conv, n.conv, n.block, n.normalize, n.activate, n.activate, n.excite,
			n.pool, n.pad, n.resize, n.join, n.dense, n.shuffle, n.upsample)()
	}
	return n.values
}

type network struct {
	*Model
	x        string
	channels int
	values   []string
}

func (n *network) op(operator string, a attributes, inputs ...string) string {
	n.x = n.Op(operator, a, inputs...)
	n.values = append(n.values, n.x)
	return n.x
}

func (n *network) weights(shape ...int) string { return n.Constant(n.Floats(shape...)) }

func (n *network) convTo(filters, stride int) {
	kernel, groups := Pick(n.Model, 1, 3), 1
	if filters == n.channels && n.OneIn(2) {
		groups = filters
	}
	inputs := []string{n.x, n.weights(filters, n.channels/groups, kernel, kernel), n.weights(filters)}
	n.op("Conv", attributes{"auto_pad": "SAME_UPPER", "strides": []int{stride, stride}, "group": groups}, inputs[:n.Between(2, 3)]...)
	n.channels = filters
	for range n.IntN(3) {
		Pick(n.Model, n.normalize, n.activate)()
	}
}

func (n *network) conv() { n.convTo(n.Between(1, 10), n.Between(1, 2)) }

func (n *network) block() {
	shortcut := n.x
	if n.OneIn(2) {
		in := n.x
		n.convTo(n.channels, 1)
		shortcut, n.x = n.x, in
	}
	n.convTo(n.channels, 1)
	n.op("Add", nil, n.x, shortcut)
	n.activate()
}

func (n *network) normalize() {
	c := n.channels
	switch operands := []string{n.x, n.weights(Pick(n.Model, 1, c), 1, 1)}; n.IntN(4) {
	case 0:
		variance := n.Op("Exp", nil, n.weights(c))
		n.op("BatchNormalization", nil, n.x, n.weights(c), n.weights(c), n.weights(c), variance)
	case 1:
		n.op("Div", nil, n.x, n.Scalar(3))
	default:
		first := n.IntN(2)
		n.op(Pick(n.Model, "Add", "Sub", "Mul"), nil, operands[first], operands[1-first])
	}
}

func (n *network) activate() {
	switch x := n.x; n.IntN(5) {
	case 0:
		n.op("Clip", nil, x, n.Scalar(-0.5), n.Scalar(Pick[float32](n.Model, 0.7, -1)))
	case 1:
		gate := n.op("Clip", nil, n.op("Add", nil, x, n.Scalar(0.3)), n.Scalar(0), n.Scalar(0.6))
		if n.OneIn(3) {
			gate = n.op(Pick(n.Model, "Add", "Mul"), nil, gate, n.Scalar(0.5))
		}
		n.op("Mul", nil, x, gate)
	case 2:
		n.op("Mul", nil, x, n.op("Sigmoid", nil, x))
	default:
		n.op(Pick(n.Model, "Relu", "HardSwish", "HardSigmoid", "LeakyRelu", "Tanh", "Gelu"), nil, x)
	}
}

func (n *network) excite() {
	x := n.x
	n.op(Pick(n.Model, "GlobalAveragePool", "GlobalMaxPool"), nil, x)
	n.convTo(n.channels, 1)
	n.op("Mul", nil, x, n.x)
}

func (n *network) pool() {
	n.op(Pick(n.Model, "MaxPool", "AveragePool"), attributes{"kernel_shape": n.List(2, 1, 3), "strides": n.List(2, 1, 2), "auto_pad": "SAME_LOWER"}, n.x)
}

func (n *network) pad() {
	n.op("Pad", attributes{"mode": Pick(n.Model, "constant", "edge", "wrap")}, n.x, n.Ints(n.List(4, 0, 2)...), "", n.Ints(2, 3))
}

func (n *network) resize() {
	n.op("Resize", attributes{"mode": Pick(n.Model, "nearest", "linear")}, n.x, "", n.Constant(tensor.Of([]float32{1, 1, 2, 1.5}, 4)))
}

func (n *network) upsample() {
	kernel, filters := n.Between(2, 3), n.Between(1, 5)
	n.op("ConvTranspose", attributes{"strides": []int{2, 2}}, n.x, n.weights(n.channels, filters, kernel, kernel))
	n.channels = filters
}

func (n *network) join() {
	x, channels := n.x, n.channels
	n.convTo(n.Between(1, 5), 1)
	n.op("Concat", attributes{"axis": 1}, x, n.x)
	n.op("Slice", nil, n.x, n.Ints(1, -1), n.Ints(1<<40, -1<<40), n.Ints(1, 3), n.Ints(1, -1))
	n.channels += channels - 1
}

// dense is attention between pixels, with the shape arithmetic that exporters write for it.
func (n *network) dense() {
	shape := n.Op("Shape", nil, n.x)
	tokens := n.op("Transpose", attributes{"perm": []int{0, 2, 1}}, n.op("Reshape", nil, n.x, n.Ints(0, n.channels, -1)))
	keys := n.op("Add", nil, n.op("MatMul", nil, tokens, n.weights(n.channels, n.channels)), n.weights(n.channels))
	keys = n.op("Transpose", attributes{"perm": []int{0, 2, 1}}, n.op("Tanh", nil, keys))
	mixing := n.op("Softmax", attributes{"axis": n.Between(1, 2)}, n.op("MatMul", nil, keys, n.op("Tanh", nil, tokens)))
	n.op("Transpose", attributes{"perm": []int{0, 2, 1}}, n.op("MatMul", nil, tokens, mixing))
	n.op("Reshape", nil, n.x, shape)
}

func (n *network) shuffle() {
	n.op("Transpose", attributes{"perm": []int{0, 1, 3, 2}}, n.x)
	axis := n.Ints(n.IntN(5))
	n.op("Squeeze", nil, n.op("Neg", nil, n.op("Unsqueeze", nil, n.x, axis)), axis)
}
