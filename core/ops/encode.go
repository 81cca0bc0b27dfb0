package ops

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineCompiled("LabelEncoder", ml(spec{
		attributes: "classes_strings keys_strings keys_int64s keys_floats keys_tensor values_strings values_int64s values_floats values_tensor " +
			"default_string default_int64 default_float default_tensor",
	}), labelEncoder)
	defineCompiled("CategoryMapper", ml(spec{attributes: "cats_strings cats_int64s default_string default_int64"}), func(k Compilation) lowering {
		return k.twoWayMapping(k.requiredVector("cats_strings"), k.requiredVector("cats_int64s"))
	})
	defineCompiled("OneHotEncoder", ml(spec{attributes: "cats_strings cats_int64s zeros"}), oneHotEncoder)
}

// vocabulary finds the positions of keys. Integers of any width match each other, and so do floats, NaN among them.
type vocabulary struct {
	class tensor.Class
	// positions has each key's position plus 1. Of equal keys, the last counts.
	positions map[uint64]int32
}

func newVocabulary(keys tensor.Tensor) vocabulary {
	requireClass("the keys", keys, tensor.Numbers|tensor.Strings)
	v := vocabulary{tensor.Strings, make(map[uint64]int32, keys.Count())}
	for _, class := range []tensor.Class{tensor.Integers, tensor.Floats} {
		if keys.Type.Is(class) {
			v.class = class
		}
	}
	for i := range keys.Count() {
		v.positions[keyAt(&keys, i)] = int32(i + 1)
	}
	return v
}

func keyAt(t *tensor.Tensor, index int) uint64 {
	switch {
	case t.Type == tensor.String:
		return uint64(tensor.As[uint32](t.Data)[index])
	case !t.Type.Is(tensor.Floats):
		return uint64(t.Type.Int(t.Data, index))
	}
	switch number := t.Type.Float(t.Data, index); {
	case number == 0:
		return 0
	case number != number:
		return math.MaxUint64
	default:
		return math.Float64bits(number)
	}
}

// find gives the position of an element, or -1.
func (v vocabulary) find(t *tensor.Tensor, index int) int32 { return v.positions[keyAt(t, index)] - 1 }

// lookUp gives the int32 position of each element, or -1.
func (v vocabulary) lookUp(x *ir.Value) *ir.Value {
	x.Require(v.class)
	return x.Builder().Host(func(in, out []tensor.Tensor) {
		positions := tensor.As[int32](out[0].Data)
		for i := range positions {
			positions[i] = v.find(&in[0], i)
		}
	}, []*ir.Value{x}, ir.Result{Type: tensor.Int32, Shape: x.Shape})[0]
}

// fallback is the value for a key that is not listed.
func (k Compilation) fallback(t tensor.Type) tensor.Tensor {
	value := k.vector("default_tensor")
	switch {
	case value.Type.Valid():
		if value.Type != t || value.Count() != 1 {
			fault.Raise(fault.Attribute, "default_tensor is %v%v; expected one %v, like the values", value.Type, value.Shape, t)
		}
	case t == tensor.String && k.has("default_string"):
		value = k.Strings.Intern(textVector([]string{k.text("default_string")}))
	case t == tensor.String:
		value = k.Strings.Intern(textVector([]string{"_Unused"}))
	case t.Is(tensor.Floats):
		value = tensor.New(t)
		t.SetFloat(value.Data, 0, k.float("default_float", float32(math.Copysign(0, -1))))
	default:
		value = tensor.New(t)
		t.SetCode(value.Data, 0, uint64(k.int("default_int64", -1)))
	}
	return value
}

func (k Compilation) mapping(keys, values tensor.Tensor) lowering {
	count := keys.Count()
	requireLength("the list of values", values.Count(), count)
	requireClass("the values", values, tensor.Numbers|tensor.Strings)
	known, table := newVocabulary(keys), tensor.New(values.Type, count+1)
	copy(table.Data, values.Data)
	table.Type.Copy(table.Data, count, 1, k.fallback(values.Type).Data, 0, 1, 1) // Position -1 is the last.
	constant := ir.NewConstant(table)
	return func(c *Call) []*ir.Value { return []*ir.Value{c.Use(constant).Gather(0, known.lookUp(c.In[0]))} }
}

func (k Compilation) twoWayMapping(texts, numbers tensor.Tensor) lowering {
	encode, decode := k.mapping(texts, numbers), k.mapping(numbers, texts)
	return func(c *Call) []*ir.Value {
		if c.In[0].Type == tensor.String {
			return encode(c)
		}
		return decode(c)
	}
}

func labelEncoder(k Compilation) lowering {
	if k.has("classes_strings") {
		classes := k.requiredVector("classes_strings")
		return k.twoWayMapping(classes, intVector(ir.Axes(0, classes.Count())))
	}
	return k.mapping(
		k.requiredVector("keys_strings", "keys_int64s", "keys_floats", "keys_tensor"),
		k.requiredVector("values_strings", "values_int64s", "values_floats", "values_tensor"))
}

func oneHotEncoder(k Compilation) lowering {
	categories := k.requiredVector("cats_strings", "cats_int64s")
	known, count, strict := newVocabulary(categories), categories.Count(), k.int("zeros", 1) == 0
	mark := func(in, out []tensor.Tensor) {
		marks := tensor.As[float32](out[0].Data)
		clear(marks)
		for i, position := range tensor.As[int32](in[0].Data) {
			if position >= 0 {
				marks[i*count+int(position)] = 1
			} else if strict {
				fault.Raise(fault.Value, "element %d is an unknown category, and zeros is 0", i)
			}
		}
	}
	return func(c *Call) []*ir.Value {
		x := c.In[0]
		if x.Type.Is(tensor.Floats) && known.class == tensor.Integers {
			x = x.Cast(tensor.Int64)
		}
		return c.Host(mark, []*ir.Value{known.lookUp(x)}, ir.Result{Type: tensor.Float32, Shape: append(slices.Clone(x.Shape), dim.Of(count))})
	}
}
