package exec

import (
	"slices"
	"time"

	"ortolan/core/fault"
	"ortolan/core/ir"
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
}

type temporary struct {
	value       *ir.Value
	first, last int
}

func newProgram(g *ir.Graph) *program {
	p := &program{Graph: g, bufferOf: make(map[*ir.Value]int, len(g.Nodes))}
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
	return p
}

func (p *program) temporaryOf(value *ir.Value) (int, bool) {
	buffer, ok := p.bufferOf[value]
	return buffer - len(p.Inputs), ok && buffer >= len(p.Inputs)
}

// instance is a program with the sizes of one set of inputs, ready to run.
type instance struct {
	buffers []provider.Buffer
	inputs  []provider.Buffer
	outputs []provider.Operand
	steps   []*Step
	// ranges are the places of the temporaries in an arena of arenaSize bytes.
	ranges    [][2]int
	arenaSize int
	attached  bool
	// fetched lists the slots that must come from the accelerator before a run.
	fetched []int
}

// Step is one kernel of a run.
type Step struct {
	fault.Origin
	// Primitive and Provider say what runs, and where.
	Primitive, Provider string
	// Reason says why a step that an accelerator was offered is on the CPU.
	Reason string
	// Shape is that of the first result.
	Shape []int
	// Elapsed is the time that the step took in the last run, if that was timed.
	Elapsed time.Duration
	op      ir.Op
	kernel  provider.Kernel
	// wait is set for a kernel that only queues its work.
	wait func(...*provider.Buffer)
}

// placer gives each of an instance's steps its kernel.
type placer func(in *instance, steps []*provider.Step)

func onCPU(providers []provider.Provider) placer {
	return func(in *instance, steps []*provider.Step) {
		for i, step := range steps {
			in.steps[i].kernel = in.steps[i].prepare(step, providers)
		}
	}
}

// instantiate uses the current values of the program's Dims.
func (p *program) instantiate(place placer) *instance {
	in := &instance{buffers: make([]provider.Buffer, len(p.Inputs)+len(p.temporaries))}
	in.inputs = in.buffers[:len(p.Inputs)]
	regions := p.planMemory(in)
	operands := func(values []*ir.Value) []provider.Operand {
		list := make([]provider.Operand, len(values))
		for i, value := range values {
			list[i] = provider.Operand{Type: value.Type, Shape: value.Shape.Now(), Dims: value.Shape, Constant: value.Constant}
			if value.Constant == nil {
				list[i].Variable = &in.buffers[p.bufferOf[value]]
			}
			if k, ok := p.temporaryOf(value); ok {
				in.ranges[k][0], in.ranges[k][1] = regions[k].Bind(value.Type, list[i].Shape)
			}
		}
		return list
	}
	steps := make([]*provider.Step, 0, len(p.nodes))
	for _, node := range p.nodes {
		step := &provider.Step{Op: node.Op, In: operands(node.In), Out: operands(node.Out)}
		if !step.Idle() {
			steps, in.steps = append(steps, step), append(in.steps, &Step{Origin: *node.Origin, op: node.Op, Shape: step.Out[0].Shape})
		}
	}
	in.outputs = operands(p.Outputs)
	place(in, steps)
	return in
}

func (p *program) planMemory(in *instance) []plan.Region {
	requests := make([]plan.Request, len(p.temporaries))
	for i, t := range p.temporaries {
		requests[i] = p.request(t)
	}
	regions, size := plan.Plan(requests)
	in.ranges, in.arenaSize = make([][2]int, len(regions)), size
	return regions
}

func (p *program) request(t temporary) plan.Request {
	node := t.value.Node
	defer fault.Blame(node.Origin)
	request := plan.Request{Type: t.value.Type, Shape: t.value.Shape.Now(), First: t.first, Last: t.last}
	tensor.CheckedBytes(request.Type, request.Shape)
	if _, elementwise := node.Op.(ir.Map); elementwise && request.Type.Bits() >= 8 {
		for _, in := range node.In {
			if k, ok := p.temporaryOf(in); ok && in.Type.Bits() == request.Type.Bits() && slices.Equal(in.Shape.Now(), request.Shape) {
				request.Overwrites = append(request.Overwrites, k)
			}
		}
	}
	return request
}

// prepare gives the step to the first provider that takes it.
func (s *Step) prepare(step *provider.Step, providers []provider.Provider) (kernel provider.Kernel) {
	defer fault.Blame(&s.Origin)
	switch op := step.Op.(type) {
	case ir.Recur:
		s.Provider, kernel = recurKernel(step, op, providers)
	case ir.Reshape: // Only a constant that takes a dynamic shape is copied.
		from, to := step.In[0].Buffer(), step.Out[0].Buffer()
		s.Provider, kernel = providers[len(providers)-1].Name(), func() { copy(to.Data, from.Data) }
	}
	for i := 0; kernel == nil; i++ {
		s.Provider, kernel = providers[i].Name(), providers[i].Prepare(step)
	}
	return kernel
}

// attach points the temporaries into an arena of at least arenaSize bytes.
func (in *instance) attach(arena []byte) {
	for i, place := range in.ranges {
		in.buffers[len(in.inputs)+i].Data = arena[place[0]:place[1]:place[1]]
	}
	in.attached = true
}

func (in *instance) detach() {
	clear(in.buffers)
	in.attached = false
}

func (in *instance) run(timed bool) {
	var running fault.Origin
	defer fault.Blame(&running)
	for _, step := range in.steps {
		running = step.Origin
		if !timed {
			step.kernel()
			continue
		}
		start := time.Now()
		if step.kernel(); step.wait != nil {
			step.wait()
		}
		step.Elapsed += time.Since(start)
	}
}
