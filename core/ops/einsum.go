package ops

import (
	"slices"
	"strings"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Einsum", spec{since: 12, optional: variadic, attributes: "equation", types: tensor.Numbers, widen: true}, einsum)
}

// An axis of an Einsum is labelled with its letter. Those of an ellipsis get the numbers below tensor.MaxRank, counted from its end.
const labelCount = 'z' + 1

// factor is an operand with a label for each axis.
type factor struct {
	*ir.Value
	labels []int
}

// parseTerm gives a term's labels. spread says how many axes an ellipsis stands for, given the number of letters.
func parseTerm(term string, spread func(letters int) int) []int {
	before, after, elided := strings.Cut(term, "...")
	var labels []int
	for _, letter := range before + after {
		if lower := letter | ' '; lower < 'a' || lower > 'z' {
			fault.Raise(fault.Attribute, "the equation's term %q has the character %q; expected letters and at most one ellipsis", term, letter)
		}
		labels = append(labels, int(letter))
	}
	if !elided {
		return labels
	}
	ellipsis := ir.Axes(0, spread(len(labels)))
	slices.Reverse(ellipsis)
	return slices.Insert(labels, len(before), ellipsis...)
}

func parseEquation(equation string, operands []*ir.Value) (factors []factor, result []int) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(operands) {
		fault.Raise(fault.Attribute, "the equation %q has %d terms, and the node has %d inputs", equation, len(terms), len(operands))
	}
	var uses [labelCount]int
	for i, operand := range operands {
		labels := parseTerm(terms[i], func(letters int) int { return operand.Rank() - letters })
		if len(labels) != operand.Rank() {
			fault.Raise(fault.Shape, "the term %q does not fit the dimensions of input %d, %v", terms[i], i, operand.Shape)
		}
		for _, label := range labels {
			uses[label]++
		}
		factors = append(factors, factor{operand, labels})
	}
	if !explicit {
		right = "..."
		for letter := 'A'; letter < labelCount; letter++ {
			if uses[letter] == 1 {
				right += string(letter)
			}
		}
	}
	result = parseTerm(right, func(int) int { return slices.Index(uses[:], 0) })
	for i, label := range result {
		if uses[label] == 0 || slices.Contains(result[:i], label) {
			fault.Raise(fault.Attribute, "the result of the equation %q has %q twice, or no input has it", equation, rune(label))
		}
	}
	return factors, result
}

// contraction multiplies factors two at a time, and sums over each label as soon as nothing else needs it.
type contraction struct {
	extents [labelCount]dim.Dim
	// holders counts the factors that have each label, and the result as one more.
	holders [labelCount]int
}

func einsum(c *Call) *ir.Value {
	c.require("equation")
	factors, result := parseEquation(c.text("equation"), c.all())
	k := &contraction{}
	for label := range k.extents {
		k.extents[label] = dim.One
	}
	for i, f := range factors {
		requireType("an input", f.Value, c.In[0].Type)
		factors[i] = k.admit(f)
	}
	k.hold(result, 1)
	for i, f := range factors {
		factors[i] = k.sumUnshared(f)
	}
	for len(factors) > 1 {
		i, j := k.cheapestPair(factors)
		factors[j] = k.multiply(factors[i], factors[j], result)
		factors[i] = factors[0]
		factors = factors[1:]
	}
	return factors[0].arrange(result).Reshape(k.shape(result))
}

func (k *contraction) shape(labels []int) dim.Shape {
	return ir.Permute(dim.Shape(k.extents[:]), labels)
}

func (k *contraction) hold(labels []int, change int) {
	for _, label := range labels {
		k.holders[label] += change
	}
}

// admit takes the diagonal of each repeated label, and drops the axes of extent 1, which broadcast.
func (k *contraction) admit(f factor) factor {
	for second := len(f.labels) - 1; second > 0; second-- {
		first := slices.Index(f.labels, f.labels[second])
		if first == second {
			continue
		}
		extent := f.Shape[first]
		if !extent.Equal(f.Shape[second]) {
			fault.Raise(fault.Shape, "the dimensions of the repeated label %q in shape %v mismatch", rune(f.labels[first]), f.Shape)
		}
		diagonal := f.Builder().Iota(tensor.Int64, extent).Mul(size(f.Builder(), extent.Add(dim.One)))
		f = factor{f.MoveAxis(second, first+1).Flatten(first, first+2).Gather(first, diagonal), slices.Delete(f.labels, second, second+1)}
	}
	var long []int
	for axis, label := range f.labels {
		if !f.Shape[axis].Is(1) {
			k.extents[label], long = ir.Broadcast(k.shape([]int{label}), f.Shape[axis:axis+1])[0], append(long, label)
		}
	}
	k.hold(long, 1)
	return factor{f.Reshape(k.shape(long)), long}
}

func labelsWhere(labels []int, keep func(label int) bool) []int {
	return slices.DeleteFunc(slices.Clone(labels), func(label int) bool { return !keep(label) })
}

func (f factor) has(label int) bool { return slices.Contains(f.labels, label) }

// arrange puts the axes in the order of labels, with an extent of 1 for those that f lacks.
func (f factor) arrange(labels []int) *ir.Value {
	var perm []int
	shape := dim.Ones(len(labels))
	for i, label := range labels {
		if axis := slices.Index(f.labels, label); axis >= 0 {
			perm, shape[i] = append(perm, axis), f.Shape[axis]
		}
	}
	return f.Transpose(perm...).Reshape(shape)
}

func (k *contraction) sumUnshared(f factor) factor {
	axes := labelsWhere(ir.Axes(0, len(f.labels)), func(axis int) bool { return k.holders[f.labels[axis]] == 1 })
	if len(axes) == 0 {
		return f
	}
	kept := labelsWhere(f.labels, func(label int) bool { return k.holders[label] > 1 })
	return factor{squeeze(f.Reduce(ir.Sum, axes...), axes), kept}
}

// classify sorts the labels of a product into those that both factors keep, that are summed, and that only one has.
func (k *contraction) classify(a, b factor) (batch, summed, rows, columns []int) {
	return labelsWhere(a.labels, func(label int) bool { return b.has(label) && k.holders[label] > 2 }),
		labelsWhere(a.labels, func(label int) bool { return b.has(label) && k.holders[label] == 2 }),
		labelsWhere(a.labels, func(label int) bool { return !b.has(label) }),
		labelsWhere(b.labels, func(label int) bool { return !a.has(label) })
}

// cheapestPair finds, among the first few factors, the two with the smallest product.
func (k *contraction) cheapestPair(factors []factor) (first, second int) {
	const lookahead = 8
	var least dim.Dim
	for j := 1; j < min(len(factors), lookahead); j++ {
		for i := range j {
			batch, _, rows, columns := k.classify(factors[i], factors[j])
			if count := k.shape(slices.Concat(batch, rows, columns)).Count(); second == 0 || count.Less(least) {
				first, second, least = i, j, count
			}
		}
	}
	return first, second
}

func (k *contraction) multiply(a, b factor, result []int) factor {
	batch, summed, rows, columns := k.classify(a, b)
	// Weights belong on the right, where they are packed once. Otherwise the order that spares a transpose wins.
	swap := len(rows) > 0 && len(columns) > 0 && slices.Index(result, columns[0]) < slices.Index(result, rows[0])
	if (a.Constant == nil) != (b.Constant == nil) {
		swap = a.Constant != nil
	}
	if swap {
		a, b = b, a
		batch, summed, rows, columns = k.classify(a, b)
	}
	k.hold(slices.Concat(batch, summed), -1)
	if len(summed) == 0 || len(rows)+len(columns) == 0 {
		labels := slices.Concat(a.labels, columns)
		return k.sumUnshared(factor{a.arrange(labels).Mul(b.arrange(labels)), labels})
	}
	matrices := func(f factor, down, across []int) *ir.Value {
		return f.arrange(slices.Concat(batch, down, across)).Reshape(append(k.shape(batch), k.shape(down).Count(), k.shape(across).Count()))
	}
	down, across, transposed := summed, columns, slices.Contains(summed, b.labels[len(b.labels)-1])
	if transposed {
		down, across = across, down
	}
	labels := slices.Concat(batch, rows, columns)
	return factor{matrices(a, rows, summed).MatMul(matrices(b, down, across), transposed).Reshape(k.shape(labels)), labels}
}
