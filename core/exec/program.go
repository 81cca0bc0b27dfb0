package exec

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/plan"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// program is what is known about running a graph of primitives before its sizes are.
type program struct {
	*ir.Graph
	nodes []*ir.Node
	// bufferOf numbers the buffers: first the inputs, then one for each of temporaries. A reshaped value shares its source's.
	bufferOf    map[*ir.Value]int
	temporaries []temporary
	// Instances share their buffers, and so the kernels and plans of the nodes whose sizes stay the same.
	// A decoder's longer past changes few of them.
	shared *memory
	latest []*prepared
	// requests are those of the latest plan. The next one uses their storage again.
	requests []plan.Request
	deadline *limit.Deadline
}

// memory is the buffers of a program's instances. They point into the arena for one at a time.
type memory struct {
	buffers  []provider.Buffer
	attached *instance
}

// prepared is a node with the sizes that it was last prepared for. An idle one has no Step. The Step gets its CPU kernel when one is first needed.
type prepared struct {
	sized *provider.Step
	uses  []use
	*Step
}

func hasExtents(value *ir.Value, extents []int) bool {
	return slices.EqualFunc(value.Shape, extents, func(d dim.Dim, extent int) bool { return d.Now() == extent })
}

func (p *prepared) suits(node *ir.Node) bool {
	same := func(operand provider.Operand, value *ir.Value) bool { return hasExtents(value, operand.Shape) }
	return p != nil && node.SettledByShapes() && slices.EqualFunc(p.sized.In, node.In, same) && slices.EqualFunc(p.sized.Out, node.Out, same)
}

type temporary struct {
	value       *ir.Value
	first, last int
}

func newProgram(g *ir.Graph, deadline *limit.Deadline) *program {
	p := &program{Graph: g, deadline: deadline, bufferOf: make(map[*ir.Value]int, len(g.Nodes))}
	for i, input := range g.Inputs {
		p.bufferOf[input] = i
	}
	keep := func(values []*ir.Value) {
		for _, value := range values {
			if i, ok := p.temporaryOf(value); ok {
				p.temporaries[i].last = len(p.nodes)
			}
		}
	}
	for _, node := range g.Nodes {
		if _, ok := node.Op.(ir.Reshape); ok && node.In[0].Constant == nil {
			p.bufferOf[node.Out[0]] = p.bufferOf[node.In[0]]
			continue
		}
		keep(node.In)
		for _, out := range node.Out {
			p.bufferOf[out] = len(g.Inputs) + len(p.temporaries)
			p.temporaries = append(p.temporaries, temporary{out, len(p.nodes), len(p.nodes)})
		}
		p.nodes = append(p.nodes, node)
	}
	keep(g.Outputs)
	p.shared, p.latest = &memory{buffers: make([]provider.Buffer, len(g.Inputs)+len(p.temporaries))}, make([]*prepared, len(p.nodes))
	return p
}

func (p *program) temporaryOf(value *ir.Value) (int, bool) {
	buffer, ok := p.bufferOf[value]
	return buffer - len(p.Inputs), ok && buffer >= len(p.Inputs)
}

// instantiate uses the current values of the program's Dims. It gives the nodes that are not idle, and leaves the instance's steps to its caller.
func (p *program) instantiate() (*instance, []*prepared) {
	in := p.newInstance()
	busy := make([]*prepared, 0, len(p.nodes))
	for i, node := range p.nodes {
		if !p.latest[i].suits(node) {
			p.latest[i] = p.size(node, in)
		}
		p.verify(in, i, p.latest[i].uses)
		if p.latest[i].Step != nil {
			busy = append(busy, p.latest[i])
		}
	}
	return in, busy
}

// onCPU gives an instance whose every step goes to the first of the providers that takes it. They must be the same in each call.
func (p *program) onCPU(providers []provider.Provider) *instance {
	in, nodes := p.instantiate()
	for _, node := range nodes {
		in.steps = append(in.steps, node.onCPU(providers))
	}
	return in
}

func (p *prepared) onCPU(providers []provider.Provider) *Step {
	if p.kernel == nil {
		p.kernel = p.prepare(p.sized, providers)
	}
	return p.Step
}

// newInstance plans the memory, and leaves the steps to its caller.
func (p *program) newInstance() *instance {
	if p.requests == nil {
		p.requests = make([]plan.Request, len(p.temporaries))
	}
	for i, t := range p.temporaries {
		p.request(t, &p.requests[i])
	}
	regions, size := plan.Plan(p.requests)
	plan.Verify(p.requests, regions, size)
	in := &instance{memory: p.shared, inputs: p.shared.buffers[:len(p.Inputs)], steps: make([]*Step, 0, len(p.nodes)), ranges: make([][2]int, len(regions)), arenaSize: size}
	for i, region := range regions {
		in.ranges[i][0], in.ranges[i][1] = region.Bind(p.requests[i].Type, p.requests[i].Shape)
	}
	in.inputBytes, in.outputs = make([]int, len(p.Inputs)), p.operands(p.Outputs, in)
	p.verify(in, len(p.nodes), p.appendUses(make([]use, 0, len(p.Outputs)), p.Outputs, in.outputs))
	return in
}

func (p *program) size(node *ir.Node, in *instance) *prepared {
	step := &provider.Step{Op: node.Op, In: p.operands(node.In, in), Out: p.operands(node.Out, in), Deadline: p.deadline}
	uses := p.appendUses(p.appendUses(make([]use, 0, len(node.In)+len(node.Out)), node.In, step.In), node.Out, step.Out)
	if step.Idle() {
		return &prepared{sized: step, uses: uses}
	}
	return &prepared{step, uses, &Step{Origin: *node.Origin, op: node.Op, Shape: step.Out[0].Shape}}
}

func (p *program) operands(values []*ir.Value, in *instance) []provider.Operand {
	list := make([]provider.Operand, len(values))
	for i, value := range values {
		list[i] = provider.Operand{Type: value.Type, Shape: value.Shape.Now(), Dims: value.Shape, Constant: value.Constant}
		if value.Constant == nil {
			list[i].Variable = &in.buffers[p.bufferOf[value]]
		}
	}
	return list
}

func (p *program) request(t temporary, request *plan.Request) {
	node := t.value.Node
	defer fault.Blame(node.Origin)
	*request = plan.Request{Type: t.value.Type, Shape: request.Shape[:0], First: t.first, Last: t.last, Overwrites: request.Overwrites[:0]}
	for _, extent := range t.value.Shape {
		request.Shape = append(request.Shape, extent.Now())
	}
	tensor.CheckedBytes(request.Type, request.Shape)
	if _, elementwise := node.Op.(ir.Map); elementwise && request.Type.Bits() >= 8 {
		for _, in := range node.In {
			if k, ok := p.temporaryOf(in); ok && in.Type.Bits() == request.Type.Bits() && hasExtents(in, request.Shape) {
				request.Overwrites = append(request.Overwrites, k)
			}
		}
	}
}
