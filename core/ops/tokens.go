package ops

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/pattern"
	"ortolan/core/tensor"
)

// scikit-learn's text vectorizers and its FeatureHasher are exported with these.
func init() {
	registerCompiled("Tokenizer", spec{domain: microsoft, attributes: "mark mincharnum pad_value separators tokenexp"}, tokenizer)
	define("MurmurHash3", spec{domain: microsoft, attributes: "seed positive"}, murmurHash)
}

// maxSeparators bounds the depth to which a text is cut.
const maxSeparators = 1 << 10

// cutter finds the tokens that are the matches of one expression, or that lie between those of each separator in turn.
type cutter struct {
	token      *pattern.Pattern
	separators []*pattern.Pattern
	shortest   int
	budget     pattern.Budget
}

func tokenizer(k Compilation) execution {
	c, padding, marks := &cutter{shortest: k.positive("mincharnum", 1)}, k.text("pad_value"), k.flag("mark")
	switch separators, expression := k.texts("separators"), k.text("tokenexp"); {
	case len(separators) == 1 && separators[0] == "" || separators == nil && expression == ".":
		c.token = k.pattern("(?s).")
	case separators != nil:
		within("the number of separators", len(separators), 1, maxSeparators)
		for _, separator := range separators {
			c.separators = append(c.separators, k.pattern(separator))
		}
	case expression != "":
		c.token = k.pattern(expression)
	default:
		fault.Raise(fault.Attribute, "attribute separators or tokenexp is required")
	}
	return func(e *Execution) []tensor.Tensor {
		c.budget = pattern.Budget{}
		return e.splitEach(padding, func(text string, emit func(string)) {
			if c.budget.Admit(text); marks {
				emit("\x02")
			}
			if c.token != nil {
				c.matches(text, emit)
			} else {
				c.between(c.separators, text, emit)
			}
			if marks {
				emit("\x03")
			}
		})[:1]
	}
}

func (c *cutter) longEnough(token string) bool { return utf8.RuneCountInString(token) >= c.shortest }

// pastCharacter is the position after the character at a position. It passes the end of the text.
func pastCharacter(text string, position int) int {
	_, size := utf8.DecodeRuneInString(text[position:])
	return position + max(size, 1)
}

func (c *cutter) matches(text string, emit func(string)) {
	for from := 0; from < len(text); {
		switch start, end := c.token.Find(text, from, &c.budget); {
		case end < 0:
			return
		case c.longEnough(text[start:end]):
			emit(text[start:end])
			from = end
		default:
			from = pastCharacter(text, start)
		}
	}
}

func (c *cutter) between(separators []*pattern.Pattern, text string, emit func(string)) {
	if !c.longEnough(text) {
		return
	}
	if len(separators) == 0 {
		emit(text)
		return
	}
	for from := 0; from < len(text); {
		start, end := separators[0].Find(text, from, &c.budget)
		c.between(separators[1:], text[from:start], emit)
		if from = end; end <= start {
			from = pastCharacter(text, start)
		}
	}
}

func murmurHash(c *Call) *ir.Value {
	x, seed, pool, result := c.In[0], uint32(c.int("seed", 0)), c.Strings, tensor.Int32
	if x.Type.Bits() < 32 {
		fault.Raise(fault.Type, "the input has type %v; expected strings, or numbers of 32 or 64 bits", x.Type)
	}
	if c.int("positive", 1) != 0 {
		result = tensor.Uint32
	}
	var text []byte
	return c.Host(func(in, out []tensor.Tensor) {
		hashes, width := tensor.As[uint32](out[0].Data), in[0].Type.Bits()/8
		for i := range hashes {
			key := in[0].Data[i*width:][:width]
			if in[0].Type == tensor.String {
				text = append(text[:0], pool.Text(binary.LittleEndian.Uint32(key))...)
				key = text
			}
			hashes[i] = murmur3(key, seed)
		}
	}, c.In, ir.Result{Type: result, Shape: x.Shape})[0]
}

// murmur3 is the 32-bit form of Austin Appleby's hash.
func murmur3(key []byte, hash uint32) uint32 {
	for start := 0; start < len(key); start += 4 {
		var block [4]byte
		whole := copy(block[:], key[start:]) == 4
		if hash ^= bits.RotateLeft32(binary.LittleEndian.Uint32(block[:])*0xcc9e2d51, 15) * 0x1b873593; whole {
			hash = bits.RotateLeft32(hash, 13)*5 + 0xe6546b64
		}
	}
	hash ^= uint32(len(key))
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
