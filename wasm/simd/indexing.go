//go:build wasm

package simd

import (
	"math"
	"unsafe"

	"ortolan/core/cpu"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// indexing records the primitives that move elements by indices, or that order or accumulate them.
func (r *recorder) indexing(step *provider.Step) bool {
	t := step.In[0].Type
	switch op := step.Op.(type) {
	case ir.Gather:
		return t.Bits() >= 8 && r.gather(step, op)
	case ir.Locate:
		return r.locate(step, op)
	case ir.TruePositions:
		call(r, kernel.TruePositions, &kernel.Listing[word]{Out: r.operand(step.Out[0]), In: r.operand(step.In[0]), Count: number(step.Out[0].Count())})
		return true
	case ir.Scatter:
		return t.Bits() >= 8 && (!op.Combines || t == tensor.Float32 || t == tensor.Int64 && op.Kind == ir.Sum) && r.scatter(step, op)
	case ir.Accumulate:
		return r.runningSum(step, op)
	case ir.Top:
		return (t == tensor.Float32 || t == tensor.Int64) && r.top(step, op)
	case ir.Reduce:
		return (t == tensor.Int64 || t == tensor.Int32) && r.reduceIntegers(step, op)
	}
	return false
}

// indexFault gives the place where the step's kernels report a bad index. It is raised after they have run.
func (r *recorder) indexFault(step *provider.Step) word {
	data := tensor.Alloc(int(unsafe.Sizeof(kernel.IndexFault{})))
	report := (*kernel.IndexFault)(unsafe.Pointer(&data[0]))
	r.check = func() {
		if bad := *report; bad.Extent != 0 {
			*report = kernel.IndexFault{}
			// The kernels may meet indices in any order. Of several bad ones, the portable kernel names the first.
			new(cpu.Provider).Prepare(step)()
			ir.RaiseIndex(int(bad.Index), int(bad.Extent))
		}
	}
	return r.bytes(data)
}

func locateKernel(indices provider.Operand) (id kernel.ID, size int) {
	if indices.Type == tensor.Int32 {
		return kernel.Locate32, 4
	}
	return kernel.Locate64, 8
}

func (r *recorder) locate(step *provider.Step, op ir.Locate) bool {
	extents, strides := op.Extents.Now(), op.Strides.Now()
	for _, extent := range extents {
		if extent == 0 || extent > math.MaxInt32 {
			return false
		}
	}
	id, size := locateKernel(step.In[0])
	walk, tuple := step.Located(op).Simplify(1), size*len(extents)
	walk.Strides = append(walk.Strides, walk.Strides[0])
	last, fault := len(walk.Extents)-1, r.indexFault(step)
	// A call should cover the longer axis.
	if last > 0 && walk.Extents[last] < min(walk.Extents[last-1], 8) {
		walk = reorder(walk, append(ir.Axes(0, last-1), last, last-1))
	}
	gap, pace := walk.Strides[0][last], walk.Strides[1][last]
	r.nest(walk, last, []word{r.operand(step.Out[0]), {}, r.operand(step.In[0])}, []int{4, 1, tuple}, func(at []word) {
		r.blocks(walk.Extents[last], mapTileElements, func(first word, count int) {
			for j, extent := range extents {
				call(r, id, &kernel.Indices[word]{
					Out: at[0].at(first, 4*gap), OutStep: number(4 * gap), In: at[2].at(first, tuple*gap).plus(j * size), InStep: number(tuple * gap), Count: number(count),
					Extent: number(extent), Stride: number(strides[j]), Base: at[1].at(first, pace), Pace: number(pace), Adds: flag(j > 0), Fault: fault,
				})
			}
		})
	})
	return true
}

// cellsPerCall is how many cells of a size one call should move.
func cellsPerCall(size int) int { return max(callElements/max(size/16, 4), 1) }

func (r *recorder) gather(step *provider.Step, op ir.Gather) bool {
	outer, extent, inner := tensor.Around(step.In[0].Shape, op.Axis)
	if extent > math.MaxInt32 {
		return false
	}
	id, indexSize := locateKernel(step.In[1])
	total, size := step.In[1].Count(), inner*step.In[0].Type.Bits()/8
	data, indices, out, fault := r.operand(step.In[0]), r.operand(step.In[1]), r.operand(step.Out[0]), r.indexFault(step)
	r.blocks(total, cellsPerCall(size), func(first word, count int) {
		offsets := indices.at(first, indexSize)
		if !op.Located {
			checked := r.temporary(0, 4*count)
			call(r, id, &kernel.Indices[word]{
				Out: checked, OutStep: number(4), In: offsets, InStep: number(indexSize), Count: number(count), Extent: number(extent), Stride: number(1), Fault: fault,
			})
			offsets = checked
		}
		r.blocks(outer, cellsPerCall(size)/count, func(row word, rows int) {
			call(r, kernel.PickCells, &kernel.Cells[word]{
				Dense: out.at(row, total*size).at(first, size), DenseRowStep: number(total * size), Sparse: data.at(row, extent*size), SparseRowStep: number(extent * size),
				Offsets: offsets, Rows: number(rows), Count: number(count), Size: number(size),
			})
		})
	})
	return true
}

func (r *recorder) scatter(step *provider.Step, op ir.Scatter) bool {
	id, element := kernel.PlaceCells, step.Out[0].Type.Bits()/8
	if op.Combines && element == 8 {
		id = kernel.AddLongCells
	} else if op.Combines {
		id = [...]kernel.ID{ir.Sum: kernel.AddCells, ir.Product: kernel.MulCells, ir.Max: kernel.MaxCells, ir.Min: kernel.MinCells}[op.Kind]
	}
	out, updates, offsets, size := r.operand(step.Out[0]), r.operand(step.In[1]), r.operand(step.In[2]), step.Out[0].Shape[1]*element
	r.copy(out, r.operand(step.In[0]), tensor.Walk{Extents: []int{step.Out[0].Count() * element}, Strides: [][]int{{1}, {1}}}, 1)
	r.blocks(step.In[2].Count(), cellsPerCall(size), func(first word, count int) {
		call(r, id, &kernel.Cells[word]{
			Dense: updates.at(first, size), Sparse: out, Offsets: offsets.at(first, 4), Rows: number(1), Count: number(count), Size: number(size),
		})
	})
	return true
}

// runningSum adds whole rows where they are wide enough for vectors, and otherwise follows each series by itself.
func (r *recorder) runningSum(step *provider.Step, op ir.Accumulate) bool {
	series, add, size := kernel.RunningSum32, kernel.OperationID(expr.Add), 4
	switch t := step.In[0].Type; {
	case op.Kind != ir.Sum || t != tensor.Float32 && t != tensor.Int64:
		return false
	case t == tensor.Int64:
		series, size = kernel.RunningSum64, 8
		add, _ = kernel.Typed{Op: expr.Add, Type: tensor.Int64}.ID()
	}
	outer, extent, inner := tensor.Around(step.In[0].Shape, op.Axis)
	in, out, width := r.operand(step.In[0]), r.operand(step.Out[0]), inner*size
	if inner < 8 {
		r.blocks(outer, callElements/extent/inner, func(first word, rows int) {
			r.loop(inner, func(column word) {
				call(r, series, &kernel.Series[word]{
					Out: out.at(first, extent*width).at(column, size), In: in.at(first, extent*width).at(column, size),
					RowStep: number(extent * width), Step: number(width), Rows: number(rows), Count: number(extent),
				})
			})
		})
		return true
	}
	r.loop(outer, func(index word) {
		r.combineRows(add, out.at(index, extent*width), width, in.at(index, extent*width), extent, inner, size)
	})
	return true
}

// fewColumns is the longest row for which a pass for each result beats the mispredicted branches of a heap.
const fewColumns = 512

func (r *recorder) top(step *provider.Step, op ir.Top) bool {
	id, length, size := kernel.Top, lastExtent(step), step.In[0].Type.Bits()/8
	in, out, total := r.operand(step.In[0]), r.operand(step.Out[0]), step.In[0].Count()/length
	count, keys := step.Out[0].Count()/total, word{}
	if size == 8 {
		id = kernel.TopOfLongs
	} else if length <= fewColumns/4*min(total, 4) && count <= fewColumns/4 {
		id, keys = kernel.TopOfFew, r.temporary(0, 16*length)
	}
	r.blocks(total, callElements/length, func(row word, rows int) {
		call(r, id, &kernel.Ranking[word]{
			Out: out.at(row, 8*count), In: in.at(row, size*length), Rows: number(rows), Columns: number(length), Count: number(count), Least: flag(op.Least), Keys: keys,
		})
	})
	return true
}
