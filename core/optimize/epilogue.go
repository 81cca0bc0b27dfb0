package optimize

import (
	"math"
	"slices"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// maxColumns bounds the scales and biases that are worked out before the planner has checked any size.
const maxColumns = 1 << 22

// fuseEpilogues moves the bias, batch normalisation, residual and activation that follow a Conv or MatMul into it,
// and the scale and bias that follow a Normalize.
func fuseEpilogues(b *ir.Builder, g *ir.Graph) *ir.Graph {
	r, users := newRewrite(b), g.Users()
	claimed := map[*ir.Node]*chain{}
	for _, node := range g.Nodes {
		switch node.Op.(type) {
		case ir.Normalize, ir.Conv, ir.MatMul, ir.IntegerConv, ir.IntegerMatMul, ir.BlockMatMul:
			if node.Out[0].Type == tensor.Float32 {
				c := &chain{users: users, claimed: claimed, nodes: []*ir.Node{node}}
				c.grow()
				for _, member := range c.nodes {
					claimed[member] = c
				}
			}
		}
		// The fused node takes the place of the chain's last, by which time any residual exists.
		switch c := claimed[node]; {
		case c == nil:
			r.keep(node)
		case c.end() == node.Out[0]:
			c.emit(r)
		}
	}
	return r.finish(g)
}

// chain is a product and the elementwise nodes that it has absorbed.
type chain struct {
	users   map[*ir.Value][]*ir.Node
	claimed map[*ir.Node]*chain
	nodes   []*ir.Node
	ir.Epilogue
	columns  affine
	residual *ir.Value
}

// affine is t*scale + bias, with a pair for each column or one for all.
type affine struct{ scale, bias []float32 }

func (c *chain) end() *ir.Value { return c.nodes[len(c.nodes)-1].Out[0] }

// step is a binary operation on the end of a chain.
type step struct {
	*ir.Node
	op    expr.Op
	other *ir.Value
	// reversed is set where the chain is the right operand.
	reversed bool
}

// stepAt returns the zero step unless node is a free binary operation on value that keeps its shape.
func (c *chain) stepAt(node *ir.Node, value *ir.Value) step {
	if node == nil || c.claimed[node] != nil || len(node.In) != 2 {
		return step{}
	}
	op, ok := node.Operation()
	if !ok || !node.Out[0].Shape.Equal(value.Shape) {
		return step{}
	}
	if node.In[0] == value {
		return step{node, op, node.In[1], false}
	}
	return step{node, op, node.In[0], true}
}

// next is the only use of the chain's end.
func (c *chain) next() step {
	if users := c.users[c.end()]; len(users) == 1 {
		return c.stepAt(users[0], c.end())
	}
	return step{}
}

func (c *chain) grow() {
	// A constant for each column fixes their number in the result that it gives.
	shape := c.end().Shape
	if s := c.next(); s.Node != nil {
		shape = s.Out[0].Shape
	}
	if extent := shape[len(shape)-1]; extent.Fixed() && extent.Now() <= maxColumns {
		if c.columns = c.takeAffine(c.next(), extent.Now()); len(c.nodes) > 1 {
			c.Stages |= ir.Affine
		}
	}
	if _, normalizes := c.nodes[0].Op.(ir.Normalize); normalizes {
		return
	}
	if s := c.next(); s.op == expr.Add && s.other.Shape.Equal(c.end().Shape) {
		c.Stages, c.residual, c.nodes = c.Stages|ir.Residual, s.other, append(c.nodes, s.Node)
	}
	c.PostScale = 1
	if c.takeClamp(c.next()) {
		c.Stages |= ir.Clamp
	} else {
		c.takeGate()
	}
	post := c.takeAffine(c.next(), 1)
	if c.PostScale, c.PostBias = c.PostScale*post.scale[0], post.bias[0]; c.PostScale != 1 || c.PostBias != 0 {
		c.Stages |= ir.Rescale
	}
}

// takeAffine absorbs arithmetic with constants that vary at most by column, starting with s.
func (c *chain) takeAffine(s step, columns int) affine {
	total := affine{slices.Repeat([]float32{1}, columns), make([]float32, columns)}
	for ; s.Node != nil && s.other.Constant != nil; s = c.next() {
		shape := s.other.Constant.Shape
		if count := tensor.Count(shape); count != 1 && (count != columns || shape[len(shape)-1] != columns) {
			break
		}
		next, ok := total.then(s, tensor.As[float32](s.other.Constant.Tensor().Data))
		if !ok {
			break
		}
		total, c.nodes = next, append(c.nodes, s.Node)
	}
	return total
}

// then composes a with one more step. It refuses to merge constants whose product would leave float32's normal range.
func (a affine) then(s step, constants []float32) (affine, bool) {
	next := affine{make([]float32, len(a.scale)), make([]float32, len(a.bias))}
	for i, scale := range a.scale {
		bias, k := a.bias[i], constants[min(i, len(constants)-1)]
		switch {
		case s.op == expr.Add:
			bias += k
		case s.op == expr.Sub && s.reversed:
			scale, bias = -scale, k-bias
		case s.op == expr.Sub:
			bias -= k
		case s.op == expr.Mul:
			scale, bias = scale*k, bias*k
		case s.op == expr.Div && !s.reversed:
			scale, bias = scale/k, bias/k
		default:
			return a, false
		}
		underflows := -0x1p-126 < scale && scale < 0x1p-126 && a.scale[i] != 1 && scale != a.scale[i] && k != 0
		if underflows || !finite(scale) || !finite(bias) {
			return a, false
		}
		next.scale[i], next.bias[i] = scale, bias
	}
	return next, true
}

func finite(value float32) bool { return -math.MaxFloat32 <= value && value <= math.MaxFloat32 }

// takeClamp absorbs a lower bound, an upper bound, or one after the other, starting with s.
func (c *chain) takeClamp(s step) (taken bool) {
	c.Low, c.High = float32(math.Inf(-1)), float32(math.Inf(1))
	take := func(op expr.Op, bound *float32) {
		if s.op != op {
			return
		}
		if value, ok := s.other.Number(); ok && !math.IsNaN(value) {
			*bound, c.nodes, taken = float32(value), append(c.nodes, s.Node), true
			s = c.next()
		}
	}
	take(expr.Max, &c.Low)
	take(expr.Min, &c.High)
	return taken
}

// takeGate absorbs t * (clamp(t*a + b) * factor), which is how exporters write HardSwish.
func (c *chain) takeGate() {
	t, users := c.end(), c.users[c.end()]
	if len(users) != 2 {
		return
	}
	trial := *c
	trial.nodes = slices.Clone(c.nodes)
	inner := trial.takeAffine(c.stepAt(users[0], t), 1)
	if trial.end() == t || !trial.takeClamp(trial.next()) {
		return
	}
	outer := trial.takeAffine(trial.next(), 1)
	if s := trial.next(); s.op == expr.Mul && s.other == t && outer.bias[0] == 0 {
		*c = trial
		c.Stages, c.nodes = c.Stages|ir.Gate, append(c.nodes, s.Node)
		c.GateScale, c.GateBias, c.PostScale = inner.scale[0], inner.bias[0], outer.scale[0]
	}
}

func (c *chain) emit(r rewrite) {
	product := c.nodes[0]
	in := slices.Clone(product.In)
	if columns := len(c.columns.scale); c.Stages&ir.Affine != 0 {
		in = append(in, r.Constant(tensor.Of(c.columns.scale, columns)), r.Constant(tensor.Of(c.columns.bias, columns)))
	}
	if c.residual != nil {
		in = append(in, c.residual)
	}
	switch op := product.Op.(type) {
	case ir.Normalize:
		op.Affine = c.Stages != 0
		r.replace(product, op, in)
	case ir.Conv:
		op.Epilogue = c.Epilogue
		r.replace(product, op, in)
	case ir.MatMul:
		op.Epilogue = c.Epilogue
		r.replace(product, op, in)
	case ir.IntegerConv:
		op.Epilogue = c.Epilogue
		r.replace(product, op, in)
	case ir.IntegerMatMul:
		op.Epilogue = c.Epilogue
		r.replace(product, op, in)
	case ir.BlockMatMul:
		op.Epilogue = c.Epilogue
		r.replace(product, op, in)
	}
	r.replaced[c.end()] = r.replaced[product.Out[0]]
}
