package ops

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/pattern"
	"ortolan/core/tensor"
)

func init() {
	define("StringConcat", spec{since: 20, inputs: 2, types: tensor.Strings}, stringConcat)
	register("StringSplit", spec{since: 20, outputs: 2, attributes: "delimiter maxsplit", run: stringSplit})
	registerCompiled("StringNormalizer", spec{since: 10, attributes: "case_change_action is_case_sensitive locale stopwords"}, stringNormalizer)
	defineCompiled("RegexFullMatch", spec{since: 20, attributes: "pattern", types: tensor.Strings}, regexFullMatch)
}

// handleMaker gives handles to the strings that a host step makes. A step on constants may be folded, so its strings outlive the run.
func (c *Call) handleMaker(in ...*ir.Value) func(string) uint32 {
	if slices.ContainsFunc(in, func(v *ir.Value) bool { return v.Constant == nil }) {
		return c.Strings.Handle
	}
	return c.Strings.Keep
}

func stringConcat(c *Call) *ir.Value {
	c.In[1].Require(tensor.Strings)
	shape := ir.Broadcast(c.In[0].Shape, c.In[1].Shape)
	operands := []*ir.Value{c.In[0].Expand(shape), c.In[1].Expand(shape)}
	pool, handle := c.Strings, c.handleMaker(operands...)
	return c.Host(func(in, out []tensor.Tensor) {
		tails, joined := tensor.As[uint32](in[1].Data), tensor.As[uint32](out[0].Data)
		for i, first := range tensor.As[uint32](in[0].Data) {
			head, tail := pool.Text(first), pool.Text(tails[i])
			pool.Reserve(len(head) + len(tail))
			joined[i] = handle(head + tail)
		}
	}, operands, ir.Result{Type: tensor.String, Shape: shape})[0]
}

// textInput gives the strings of the first input.
func (e *Execution) textInput() []string {
	requireClass("the input", e.In[0], tensor.Strings)
	return e.Strings.Resolve(e.In[0]).Strings
}

// splitEach cuts each string of the first input into parts, along a new last axis. It also gives their numbers.
// It cuts twice, first to learn the size of the result, so that it holds nothing that it has not checked.
func (e *Execution) splitEach(padding string, split func(text string, emit func(part string))) []tensor.Tensor {
	texts, counts := e.textInput(), tensor.New(tensor.Int64, e.In[0].Shape...)
	width, at := 0, 0
	count := func(string) { at++ }
	for i, text := range texts {
		at = 0
		split(text, count)
		tensor.As[int64](counts.Data)[i], width = int64(at), max(width, at)
	}
	parts := tensor.New(tensor.String, append(slices.Clone(counts.Shape), width)...)
	extents(dim.ShapeOf(parts.Shape...))
	handles, filler := tensor.As[uint32](parts.Data), e.Strings.Handle(padding)
	store := func(part string) {
		handles[at] = e.Strings.Handle(part)
		at++
	}
	for i, text := range texts {
		at = i * width
		for split(text, store); at < (i+1)*width; at++ {
			handles[at] = filler
		}
	}
	return []tensor.Tensor{parts, counts}
}

func stringSplit(e *Execution) []tensor.Tensor {
	delimiter, limit := e.text("delimiter"), e.int("maxsplit", -1)
	if limit < 0 {
		limit = math.MaxInt
	}
	cut := func(text string) (before, after string, found bool) {
		if delimiter != "" {
			return strings.Cut(text, delimiter)
		}
		if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
			return text[:end], strings.TrimSpace(text[end:]), true
		}
		return text, "", false
	}
	return e.splitEach("", func(text string, emit func(string)) {
		if delimiter == "" {
			if text = strings.TrimSpace(text); text == "" {
				return
			}
		}
		for range limit {
			part, rest, found := cut(text)
			if !found {
				break
			}
			emit(part)
			text = rest
		}
		emit(text)
	})
}

// stringNormalizer changes case by Unicode's default rules, whatever the locale.
func stringNormalizer(k Compilation) execution {
	unchanged := func(text string) string { return text }
	change := [...]func(string) string{unchanged, strings.ToLower, strings.ToUpper}[k.option("case_change_action", "NONE", "LOWER", "UPPER")]
	fold, stopwords := strings.ToLower, map[string]bool{}
	if k.flag("is_case_sensitive") {
		fold = unchanged
	}
	for _, word := range k.texts("stopwords") {
		stopwords[fold(word)] = true
	}
	return func(e *Execution) []tensor.Tensor {
		shape, texts := slices.Clone(e.In[0].Shape), e.textInput()
		if len(shape) != 1 && (len(shape) != 2 || shape[0] != 1) {
			fault.Raise(fault.Shape, "the input has shape %v; expected [C] or [1 C]", shape)
		}
		handles := make([]uint32, 0, len(texts)+1)
		for _, text := range texts {
			if len(stopwords) == 0 || !stopwords[fold(text)] {
				handles = append(handles, e.Strings.Handle(change(text)))
			}
		}
		shape[len(shape)-1] = max(len(handles), 1)
		result := tensor.New(tensor.String, shape...)
		copy(tensor.As[uint32](result.Data), handles)
		return []tensor.Tensor{result}
	}
}

func (k Compilation) pattern(expression string) *pattern.Pattern {
	compiled := pattern.Compile(expression)
	k.spend(compiled.Size())
	return compiled
}

func regexFullMatch(k Compilation) lowering {
	expression, pool, deadline := k.pattern(k.text("pattern")), k.Strings, k.Node.Deadline
	match := func(in, out []tensor.Tensor) {
		var budget pattern.Budget
		for i, handle := range tensor.As[uint32](in[0].Data) {
			text := pool.Text(handle)
			budget.Admit(text)
			deadline.Spend(len(text) * expression.Size())
			tensor.As[bool](out[0].Data)[i] = expression.Matches(text, &budget)
		}
	}
	return func(c *Call) []*ir.Value {
		return c.Host(match, c.In, ir.Result{Type: tensor.Bool, Shape: c.In[0].Shape})
	}
}
