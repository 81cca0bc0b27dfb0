package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func init() {
	registerCompiled("ZipMap", ml(spec{attributes: "classlabels_strings classlabels_int64s"}), zipMap)
	registerCompiled("DictVectorizer", ml(spec{attributes: "string_vocabulary int64_vocabulary", containers: true}), dictVectorizer)
	register("CastMap", ml(spec{attributes: "cast_to map_form max_map", containers: true, run: castMap}))
}

// zipMap's maps share their keys, and are views of one copy of the scores.
func zipMap(k Compilation) execution {
	labels := k.Strings.Resolve(k.requiredVector("classlabels_strings", "classlabels_int64s"))
	requireClass("the labels", labels, tensor.Integers|tensor.Strings)
	return func(e *Execution) []tensor.Tensor {
		x, classes := e.In[0], labels.Shape[0]
		// skl2onnx also writes this operator after float64 scores.
		if x.Type != tensor.Float32 && x.Type != tensor.Float64 {
			fault.Raise(fault.Type, "the input has type %v; expected float32 or float64", x.Type)
		}
		if rank := len(x.Shape); rank < 1 || rank > 2 || x.Shape[rank-1] != classes {
			fault.Raise(fault.Shape, "the input has shape %v; expected [N %d], with a column for each label", x.Shape, classes)
		}
		scores, rows, rowSize := x.Clone().Data, x.Count()/classes, tensor.Bytes(x.Type, labels.Shape)
		items := tensor.MakeItems(3*rows, 0)
		for row := range rows {
			pair := items[rows+2*row:][:2:2]
			pair[0] = labels
			pair[1].Type, pair[1].Shape, pair[1].Data = x.Type, labels.Shape, scores[row*rowSize:][:rowSize]
			items[row].Type, items[row].Items = tensor.Map, pair
		}
		return []tensor.Tensor{tensor.SequenceOf(items[:rows]...)}
	}
}

// entries gives the keys and the values of the first input, with handles for their strings.
func (e *Execution) entries() (keys, values tensor.Tensor) {
	items := e.items(tensor.Map)
	return e.Strings.Lend(items[0]), e.Strings.Lend(items[1])
}

func dictVectorizer(k Compilation) execution {
	columns := k.requiredVector("string_vocabulary", "int64_vocabulary")
	known := newVocabulary(columns)
	return func(e *Execution) []tensor.Tensor {
		keys, values := e.entries()
		requireClass("the keys", keys, known.class)
		row := tensor.New(values.Type, 1, columns.Shape[0])
		for i := range keys.Shape[0] {
			if column := known.find(&keys, i); column >= 0 {
				row.Type.Copy(row.Data, int(column), 1, values.Data, i, 1, 1)
			}
		}
		return []tensor.Tensor{row}
	}
}

func castMap(e *Execution) []tensor.Tensor {
	keys, values := e.entries()
	requireClass("the keys", keys, tensor.Signed)
	requireClass("the values", values, tensor.Numbers|tensor.Strings)
	to := [...]tensor.Type{tensor.Float32, tensor.Int64, tensor.String}[e.option("cast_to", "TO_FLOAT", "TO_INT64", "TO_STRING")]
	written := keys.Ints()
	sorted := slices.Clone(written)
	slices.Sort(sorted)
	width, sparse := len(written), e.choice("map_form", "DENSE", "SPARSE") == "SPARSE"
	if sparse {
		width = e.positive("max_map", 1)
	}
	row := tensor.New(to, 1, width)
	for i, key := range written {
		column := key
		if !sparse {
			column, _ = slices.BinarySearch(sorted, key)
		}
		switch {
		case column < 0 || column >= width:
			fault.Raise(fault.Value, "key %d is out of range; expected 0 to max_map - 1, which is %d", key, width-1)
		case to == values.Type:
			to.Copy(row.Data, column, 1, values.Data, i, 1, 1)
		case to == tensor.String:
			to.SetCode(row.Data, column, uint64(e.Strings.Handle(formatElement(values, i))))
		case values.Type == tensor.String:
			parseElement(row, column, e.Strings.Text(tensor.As[uint32](values.Data)[i]))
		default:
			to.SetFloat(row.Data, column, values.Type.Float(values.Data, i))
		}
	}
	return []tensor.Tensor{row}
}
