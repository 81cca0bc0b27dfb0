package random

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ops"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// steered is a source whose first draws each follow from one byte, so that a fuzzer can change one choice at a time.
type steered struct {
	rand.PCG
	choices []byte
}

func (s *steered) Uint64() uint64 {
	draw := s.PCG.Uint64()
	if len(s.choices) > 0 {
		draw, s.choices = draw^uint64(s.choices[0])*0x9e3779b97f4a7c15, s.choices[1:]
	}
	return draw
}

// Steered returns an empty model whose draws follow from a seed and from choices.
func Steered(seed uint64, choices []byte) *Model {
	return &Model{Rand: rand.New(&steered{*rand.NewPCG(seed, 1), choices}), Feeds: map[string]core.Tensor{}}
}

// Operators lists the whole registry.
var Operators = ops.All()

// Trial is a model file, valid or not, with its inputs.
type Trial struct {
	File  modelfile.Message
	Feeds map[string]core.Tensor
	nodes []draft
}

// Run loads the file and runs it once.
func (t Trial) Run(options core.Options) (map[string]core.Tensor, error) {
	session, err := core.Load(bytes.NewReader(t.File), options)
	if err != nil {
		return nil, err
	}
	return session.Run(t.Feeds)
}

func (t Trial) String() string {
	var text strings.Builder
	for _, d := range t.nodes {
		fmt.Fprintf(&text, "%s at opset %d, with %d outputs and %v, on", d.Name, d.opset, d.outputs, d.attributes)
		for _, in := range d.inputs {
			fmt.Fprintf(&text, " %s%v%v=%.32x(fed: %v)", in.earlier, in.Type, in.Shape, in.Data, in.fed)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// operand is omitted if its type is Undefined. With earlier, it is that result of an earlier node.
type operand struct {
	core.Tensor
	fed     bool
	earlier string
}

type draft struct {
	*graph.Schema
	opset, outputs int
	inputs         []operand
	attributes     attributes
}

// Explore searches for valid graphs that start with an operator, and goes on to their neighbours, most of which are not valid.
// It gives each of count trials to run. Of most operators it knows only the schema, and learns the rest from the errors.
func (m *Model) Explore(first *graph.Schema, count int, run func(Trial) (map[string]core.Tensor, error)) {
	var settled []draft
	var valid *draft
	d := m.draft(first, operand{Tensor: m.anyTensor(Pick(m, tensor.Float32, tensor.Float32, m.anyType()), m.List(m.IntN(5), 1, 3)), fed: !m.OneIn(4)})
	if known, found := m.example(first); found && !m.OneIn(4) {
		d = known
	}
	for range count {
		outputs, err := run(trialOf(append(slices.Clip(settled), d)))
		name := resultName(len(settled), 0)
		switch result := outputs[name]; {
		case err == nil && m.OneIn(12) && result.Count() < 1<<12:
			settled, valid = append(settled, d), nil
			d = m.draft(Pick(m, Operators...), operand{Tensor: result, earlier: name})
			continue
		case err != nil && len(settled) == 0 && len(d.inputs) > 0 && wantsSequence.MatchString(err.Error()):
			settled = append(settled, m.draft(ops.Catalog("", "SequenceConstruct", 21), d.inputs[0]))
			d.inputs, err = append([]operand{{Tensor: d.inputs[0].Tensor, earlier: name}}, d.inputs[1:]...), nil
		case err == nil:
			valid = new(d)
		case valid != nil && m.OneIn(2):
			d, err = *valid, nil
		}
		d.inputs, d.attributes = slices.Clone(d.inputs), maps.Clone(d.attributes)
		if err == nil || !m.repair(&d, err.Error()) {
			m.change(&d, valid != nil)
		}
	}
}

func resultName(node, output int) string { return fmt.Sprint("y", node, "_", output) }

func trialOf(nodes []draft) Trial {
	g, feeds, opsets := &modelfile.Graph{}, map[string]core.Tensor{}, map[string]int{"": 21}
	for i, d := range nodes {
		inputs, outputs := make([]string, len(d.inputs)), make([]string, d.outputs)
		for k, in := range d.inputs {
			switch {
			case in.earlier != "" || in.Type == tensor.Undefined:
				inputs[k] = in.earlier
			case in.Type.Container():
				inputs[k] = g.TypedInput(fmt.Sprint("x", i, "_", k), modelfile.TypeOf(in.Tensor))
				feeds[inputs[k]] = in.Tensor
			case in.fed:
				var dimensions []any
				for _, extent := range in.Shape {
					dimensions = append(dimensions, []any{extent, fmt.Sprint("n", extent)}[len(nodes)%2])
				}
				inputs[k] = g.Input(fmt.Sprint("x", i, "_", k), in.Type, dimensions...)
				feeds[inputs[k]] = in.Tensor
			default:
				inputs[k] = g.Constant(in.Tensor)
			}
		}
		for k := range outputs {
			outputs[k] = resultName(i, k)
		}
		g.Add(modelfile.Node(d.Name, d.attributes, inputs, outputs...).Text(7, d.Domain))
		g.Output(tensor.Undefined, outputs...)
		opsets[d.Domain] = d.opset
	}
	file := modelfile.Message{}.Int(1, 9).Bytes(7, g.Encode())
	for _, domain := range slices.Sorted(maps.Keys(opsets)) {
		file = file.Bytes(8, modelfile.Opset(domain, opsets[domain]))
	}
	return Trial{file, feeds, nodes}
}

func (m *Model) draft(schema *graph.Schema, first operand) draft {
	d := draft{Schema: schema, opset: Pick(m, schema.Until, m.Between(schema.Since, schema.Until)), outputs: 1, attributes: attributes{}}
	if schema.MaxInputs > 0 {
		d.inputs = []operand{first}
	}
	for len(d.inputs) < schema.MinInputs {
		d.inputs = append(d.inputs, m.operandFor(first.Tensor, false))
	}
	return d
}

var (
	wantsSequence = regexp.MustCompile(`expected a sequence`)
	wrongKind     = regexp.MustCompile(`attribute (\w+) has attribute type \d+; expected (.*)`)
	wrongChoice   = regexp.MustCompile(`(\w+) is ".*"; expected one of \[(.*)\]`)
	missing       = regexp.MustCompile(`(\w+) is required`)
	needsGraph    = regexp.MustCompile(`attribute "(\w+)" must hold one graph`)
	wrongShape    = regexp.MustCompile(`(\[[\d ]*\]).*expected (\[[\d ]*\])`)
	wrongRank     = regexp.MustCompile(`shape (\[[\d ]*\]).*expected (?:rank )?(\d|one element)`)
)

// repair follows the advice in an error, and reports whether there was any.
func (m *Model) repair(d *draft, problem string) bool {
	if match := wrongKind.FindStringSubmatch(problem); match != nil {
		d.attributes[match[1]] = m.attribute(match[2], false)
	} else if match := wrongChoice.FindStringSubmatch(problem); match != nil {
		d.attributes[match[1]] = Pick(m, strings.Fields(match[2]+" ?")...)
	} else if match := missing.FindStringSubmatch(problem); match != nil && slices.Contains(d.Attributes, match[1]) {
		d.attributes[match[1]] = m.attribute("", false)
	} else if name := mentioned(d.Attributes, problem); name != "" && m.OneIn(2) {
		d.attributes[name] = m.attribute(kindNames[fmt.Sprintf("%T", d.attributes[name])], false)
	} else if match := needsGraph.FindStringSubmatch(problem); match != nil {
		d.attributes[match[1]] = m.body(match[1])
	} else if match := wrongShape.FindStringSubmatch(problem); match != nil {
		shape := parseShape(strings.Trim(match[2], "[]"))
		for axis, extent := range shape {
			shape[axis] = min(extent, 8)
		}
		return m.reshape(d, match[1], shape)
	} else if match := wrongRank.FindStringSubmatch(problem); match != nil {
		rank, _ := strconv.Atoi(match[2]) // One element has rank 0.
		return m.reshape(d, match[1], m.List(rank, 1, 3))
	} else {
		return m.guess(d, problem)
	}
	return true
}

// guess is repair for an error that gives no advice but its code.
func (m *Model) guess(d *draft, problem string) bool {
	switch {
	case strings.HasPrefix(problem, string(fault.Type)) && m.OneIn(2):
		m.retype(d, problem)
	case strings.HasPrefix(problem, string(fault.Shape)) && m.OneIn(4):
		shape := Pick(m, m.List(m.IntN(5), 1, 1), m.List(m.IntN(5), 2, 2), m.List(m.IntN(5), 1, 4))
		for _, in := range d.inputs {
			m.reshape(d, fmt.Sprint(Pick(m, in, d.inputs[0]).Shape), shape)
		}
	default:
		return false
	}
	return true
}

// retype gives another type to some of the inputs whose type the problem names.
func (m *Model) retype(d *draft, problem string) {
	t, all := Pick(m, m.anyType(), m.anyType(), tensor.Int64, tensor.Bool, tensor.String), m.OneIn(2)
	for i, in := range d.inputs {
		if in.Type.Valid() && in.earlier == "" && strings.Contains(problem, in.Type.String()) && (all || m.OneIn(2)) {
			d.inputs[i].Tensor = m.anyTensor(t, in.Shape)
		}
	}
}

func mentioned(names []string, problem string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(problem, " "+name+" ") }); i >= 0 {
		return names[i]
	}
	return ""
}

func (m *Model) reshape(d *draft, from string, to []int) bool {
	for _, i := range m.Perm(len(d.inputs)) {
		if in := d.inputs[i]; in.Type.Valid() && fmt.Sprint(in.Shape) == from && len(to) < 6 {
			d.inputs[i] = operand{Tensor: m.anyTensor(in.Type, to), fed: in.fed}
			return true
		}
	}
	return false
}

// change makes one random change. With wild, its numbers may be extreme.
func (m *Model) change(d *draft, wild bool) {
	var first core.Tensor
	if len(d.inputs) > 0 {
		first = d.inputs[0].Tensor
	}
	switch choice := m.IntN(12); {
	case choice < 4 && len(d.Attributes) > 1:
		name := Pick(m, d.Attributes[:len(d.Attributes)-1]...)
		if old, set := d.attributes[name]; set && m.OneIn(3) {
			delete(d.attributes, name)
		} else {
			d.attributes[name] = m.attribute(kindNames[fmt.Sprintf("%T", old)], wild)
		}
	case choice == 4:
		d.outputs = m.Between(1, min(d.MaxOutputs, 4))
		for _, name := range slices.Sorted(maps.Keys(d.attributes)) {
			if _, isGraph := d.attributes[name].(*modelfile.Graph); isGraph {
				d.attributes[name] = m.body(name)
			}
		}
	case choice < 7 && len(d.inputs) < min(d.MaxInputs, 16):
		d.inputs = append(d.inputs, Pick(m, operand{}, m.operandFor(first, wild), m.operandFor(first, wild)))
	case choice == 7 && len(d.inputs) > d.MinInputs:
		d.inputs = d.inputs[:len(d.inputs)-1]
	case len(d.inputs) > 0:
		in := &d.inputs[m.IntN(len(d.inputs))]
		*in = m.operandFor(Pick(m, first, in.Tensor, in.Tensor), wild)
	}
}

// body passes some of its inputs on, or a constant.
func (m *Model) body(name string) *modelfile.Graph {
	g := &modelfile.Graph{Prefix: name}
	values := []string{g.Constant(m.anyTensor(Pick(m, tensor.Bool, tensor.Float32), m.List(m.IntN(2), 1, 2)))}
	for i := range m.IntN(4) {
		if !strings.HasSuffix(name, "branch") {
			values = append(values, g.Input(fmt.Sprint(name, i), tensor.Undefined))
		}
	}
	for range m.Between(1, 3) {
		g.Output(tensor.Undefined, g.Op("Identity", nil, Pick(m, values...)))
	}
	return g
}

// Valid gives, for each operator and each of some seeds, the last valid model that a short search finds, if it finds any.
func Valid(seeds int, options core.Options) (trials []Trial) {
	for seed := range seeds * len(Operators) {
		var last []Trial
		Steered(uint64(seed), nil).Explore(Operators[seed%len(Operators)], 40, func(trial Trial) (map[string]core.Tensor, error) {
			outputs, err := trial.Run(options)
			if err == nil {
				last = append(last[:0], trial)
			}
			return outputs, err
		})
		trials = append(trials, last...)
	}
	return trials
}

// Draws reports whether the model has an operator whose results are random.
func (t Trial) Draws() bool {
	return slices.ContainsFunc(t.nodes, func(d draft) bool { return slices.Contains(d.Attributes, "seed") })
}
