package optimize

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// fuseRescaling moves into an integer product the arithmetic that makes its sums float32, or 8 bits again.
func fuseRescaling(b *ir.Builder, g *ir.Graph) *ir.Graph {
	var users map[*ir.Value][]*ir.Node
	ends, claimed := map[*ir.Node]*rescaling{}, map[*ir.Node]*chain{}
	for _, node := range g.Nodes {
		switch node.Op.(type) {
		case ir.IntegerMatMul, ir.IntegerConv:
			if users == nil {
				users = g.Users()
			}
			s := &rescaling{chain: chain{users: users, claimed: claimed, nodes: []*ir.Node{node}}}
			if s.grow() {
				for _, member := range s.nodes {
					claimed[member] = &s.chain
				}
				ends[s.end().Node] = s
			}
		}
	}
	if len(ends) == 0 {
		return g
	}
	r := newRewrite(b)
	for _, node := range g.Nodes {
		if s := ends[node]; s != nil {
			s.emit(r)
		} else if claimed[node] == nil {
			r.keep(node)
		}
	}
	return r.finish(g)
}

// rescaling is an integer product and the elementwise nodes that it has absorbed. A nil offset is 0, and a nil scale 1.
type rescaling struct {
	chain
	offset, scale *ir.Value
	ir.Requantization
}

// unary absorbs an operation with one operand and the given result, if that is the only use of the chain's end.
func (s *rescaling) unary(op expr.Op, results ...tensor.Type) bool {
	users := s.users[s.end()]
	if len(users) != 1 || users[0] == nil {
		return false
	}
	if operation, _ := users[0].Operation(); operation != op || !slices.Contains(results, users[0].Out[0].Type) {
		return false
	}
	s.nodes = append(s.nodes, users[0])
	return true
}

// byColumn absorbs an operation with a value that varies at most by column, and returns that value or nil.
func (s *rescaling) byColumn(op expr.Op) *ir.Value {
	next := s.next()
	if next.op != op || next.other.Shape[:next.other.Rank()-1].Count() != dim.One {
		return nil
	}
	s.nodes = append(s.nodes, next.Node)
	return next.other
}

// number absorbs an operation with a constant on its right, and returns that constant or else absent.
func (s *rescaling) number(op expr.Op, absent float32) float32 {
	if next := s.next(); next.op == op && !next.reversed {
		if value, ok := next.other.Number(); ok && !math.IsNaN(value) {
			s.nodes = append(s.nodes, next.Node)
			return float32(value)
		}
	}
	return absent
}

func (s *rescaling) grow() bool {
	if !s.unary(expr.Cast, tensor.Float32) {
		return false
	}
	s.offset, s.scale = s.byColumn(expr.Add), s.byColumn(expr.Mul)
	if trial := *s; trial.takeQuantization() {
		*s = trial
	}
	return true
}

// takeQuantization absorbs a bias, a clamp, and the rounding to 8 bits. It leaves the chain in any state if it fails.
func (s *rescaling) takeQuantization() bool {
	infinity := float32(math.Inf(1))
	bias := s.byColumn(expr.Add)
	low, high, divisor := s.number(expr.Max, -infinity), s.number(expr.Min, infinity), s.number(expr.Div, 1)
	if !s.unary(expr.Round, tensor.Float32) {
		return false
	}
	zero, least, greatest := s.number(expr.Add, 0), s.number(expr.Max, -infinity), s.number(expr.Min, infinity)
	if !s.unary(expr.Cast, tensor.Int8, tensor.Uint8) || s.scale == nil || !(divisor > 0 && divisor < infinity) {
		return false
	}
	first, last := s.end().Type.Range()
	for _, code := range []float32{zero, least, greatest} {
		if code < float32(first) || code > float32(last) || code != float32(int(code)) {
			return false
		}
	}
	// Rounding keeps the order of values, so it may come before the clamp.
	code := func(bound float32) int {
		return int(min(max(float32(math.RoundToEven(float64(bound/divisor)))+zero, least), greatest))
	}
	s.Requantization = ir.Requantization{Zero: int(zero), Least: code(min(low, high)), Greatest: code(high)}
	if bias != nil && !s.takeBias(bias) {
		return false
	}
	if divisor != 1 {
		if s.scale.Constant == nil {
			return false
		}
		s.scale = s.scale.Div(s.scale.Like(float64(divisor)))
	}
	return true
}

// takeBias turns a bias into an offset of the sums. One that was an integer before it was dequantised becomes that integer again.
func (s *rescaling) takeBias(bias *ir.Value) bool {
	if s.offset != nil || bias.Constant == nil || s.scale.Constant == nil {
		return false
	}
	biases, scales := tensor.As[float32](bias.Constant.Tensor().Data), tensor.As[float32](s.scale.Constant.Tensor().Data)
	if len(biases) == 0 || len(scales) == 0 {
		return false
	}
	offsets := make([]float32, max(len(biases), len(scales)))
	for i := range offsets {
		offset := float64(biases[i%len(biases)]) / float64(scales[i%len(scales)])
		if !(math.Abs(offset) < math.MaxFloat32) {
			return false
		}
		if whole := math.RoundToEven(offset); math.Abs(whole-offset) <= math.Abs(offset)*0x1p-21 {
			offset = whole
		}
		offsets[i] = float32(offset)
	}
	s.offset = bias.Builder().Constant(tensor.Of(offsets, len(offsets)))
	return true
}

func (s *rescaling) emit(r rewrite) {
	product, end := s.nodes[0], s.end()
	r.Origin = product.Origin
	vector := func(old *ir.Value, absent float64) *ir.Value {
		if old == nil {
			old = r.Scalar(tensor.Float32, absent)
		}
		return r.now(old).Flatten(0, old.Rank()).Expand(end.Shape[end.Rank()-1:])
	}
	var fused ir.Op
	switch op := product.Op.(type) {
	case ir.IntegerMatMul:
		op.Requantization = s.Requantization
		fused = op
	case ir.IntegerConv:
		op.Requantization = s.Requantization
		fused = op
	}
	in := append(r.current(product.In...), vector(s.offset, 0), vector(s.scale, 1))
	r.replaced[end] = r.Rebuild(fused, in, ir.Result{Type: end.Type, Shape: product.Out[0].Shape})[0]
}
