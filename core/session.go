package core

import (
	"slices"
	"sync"
	"time"

	"ortolan/core/exec"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/onnx"
	"ortolan/core/ops"
	"ortolan/core/tensor"
)

// Session runs one model. Concurrent runs wait for each other.
type Session struct {
	mutex  sync.Mutex
	model  *graph.Model
	engine *exec.Engine
	fed    []Tensor
}

// Step is one kernel of a run.
type Step = exec.Step

// NewSession validates the model and takes over its weights, so it can be called only once.
func (m *Model) NewSession(options Options) (session *Session, err error) {
	defer fault.Catch(&err)
	if m.decoded == nil {
		fault.Raise(fault.Input, "the model has already been made into a session")
	}
	s := &Session{model: m.link(options)}
	s.model.Unoptimized = options.Unoptimized
	s.engine, s.fed = exec.New(s.model, options.Providers, options.Accelerator), make([]Tensor, len(s.model.Main.Parameters))
	if s.fixShapes() {
		s.engine.Prepare(s.fed)
	}
	return s, nil
}

func (m *Model) link(options Options) *graph.Model {
	if options.Limits != (Limits{}) {
		m.decoded.Limits = options.Limits.Resolved()
	}
	m.decoded.Complete(options.ExternalData)
	decoded := m.decoded
	m.decoded = nil
	for _, info := range slices.Concat(decoded.Graph.Inputs, decoded.Graph.Outputs) {
		for info.Item != nil {
			info = *info.Item
		}
		for axis, dimension := range info.Shape {
			if size, fixed := options.Dimensions[dimension.Name]; fixed && dimension.Size < 0 {
				info.Shape[axis] = onnx.Dimension{Size: size}
			}
		}
	}
	return graph.Link(decoded, ops.Catalog)
}

// fixShapes describes the inputs in s.fed, and reports whether the model leaves no choice about them.
func (s *Session) fixShapes() bool {
	for i, info := range s.model.Main.Parameters {
		s.fed[i] = Tensor{Type: info.Type}
		for _, dimension := range info.Shape {
			s.fed[i].Shape = append(s.fed[i].Shape, dimension.Size)
		}
		if !info.Type.Valid() || !info.Ranked || slices.Contains(s.fed[i].Shape, -1) {
			return false
		}
	}
	return true
}

// Inputs describes what a run must be given. The caller must not change the result.
func (s *Session) Inputs() []ValueInfo { return s.model.Main.Parameters }

// Outputs describes what a run gives. The caller must not change the result.
func (s *Session) Outputs() []ValueInfo { return s.model.Main.Results }

// Run computes every output. The results belong to the caller. An optional input may be left out.
func (s *Session) Run(feeds map[string]Tensor) (map[string]Tensor, error) {
	inputs, missing := make([]Tensor, len(s.Inputs())), false
	for i, info := range s.Inputs() {
		inputs[i], missing = feeds[info.Name], missing || feeds[info.Name].Type == tensor.Undefined
	}
	for name := range feeds {
		if (missing || len(feeds) > len(inputs)) && !slices.ContainsFunc(s.Inputs(), func(info ValueInfo) bool { return info.Name == name }) {
			return nil, fault.New(fault.Input, "the model has no input %q", name)
		}
	}
	results := map[string]Tensor{}
	err := s.Borrow(inputs, func(outputs []Tensor) {
		for i, output := range outputs {
			results[s.Outputs()[i].Name] = output.Clone()
		}
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Borrow is Run without copies. It takes the inputs in the order of Inputs, and
// lends the outputs, in the order of Outputs, to use, which must not change them.
// They stay valid until the next run. With shapes that it has seen before, a model
// without loops, strings or containers allocates nothing.
func (s *Session) Borrow(inputs []Tensor, use func(outputs []Tensor)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	outputs, err := s.run(inputs)
	if err == nil {
		use(outputs)
	}
	return err
}

func (s *Session) run(inputs []Tensor) (outputs []Tensor, err error) {
	defer fault.Catch(&err)
	if len(inputs) != len(s.fed) {
		fault.Raise(fault.Input, "%d inputs are given; expected %d", len(inputs), len(s.fed))
	}
	pool := s.model.Strings
	defer pool.Reclaim()
	for i, input := range inputs {
		s.fed[i] = pool.Lend(checkInput(&s.model.Main.Parameters[i], input))
		s.model.Limits.CheckRank(s.model.Main.Parameters[i].Name, len(s.fed[i].Shape))
	}
	outputs = s.engine.Run(s.fed)
	for i, output := range outputs {
		outputs[i] = pool.Resolve(output)
	}
	return outputs, nil
}

// Extended gives the index of the input that an output of the last run starts with along one axis, as a decoder's
// cache starts with its past. It is -1 where none is known. The run must have succeeded.
func (s *Session) Extended(output int) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.engine.Extended(output)
}

// SetTimed turns the timing of steps on or off.
func (s *Session) SetTimed(timed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.engine.Timed = timed
}

// SetTimeLimit replaces Limits.Time for the runs that follow. 0 takes the limit away.
func (s *Session) SetTimeLimit(allowed time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.model.Limits.Time = allowed
}

// Steps lists the kernels of the last run, and the provider of each.
func (s *Session) Steps() []Step {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.engine.Steps()
}

// ArenaBytes is the most memory that any run has planned for intermediate tensors and outputs.
func (s *Session) ArenaBytes() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.engine.ArenaBytes
}
