package cpu

import (
	"encoding/binary"
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// integerProduct is what the integer MatMul and Conv share. They work a row of the result at a time.
type integerProduct struct {
	ir.Requantization
	x, weights, xZero, weightsZero, offset, scale, out *provider.Buffer
	xType, weightsType, outType                        tensor.Type
	scratch                                            *provider.Scratch
	depth, columns                                     int
}

// newIntegerProduct reserves a row of depth inputs.
func newIntegerProduct(step *provider.Step, r ir.Requantization, depth int, scratch *provider.Scratch) *integerProduct {
	out := step.Out[0]
	p := &integerProduct{
		Requantization: r, x: step.In[0].Buffer(), weights: step.In[1].Buffer(), out: out.Buffer(),
		xZero: step.In[ir.InputZero].Buffer(), weightsZero: step.In[ir.WeightsZero].Buffer(),
		xType: step.In[0].Type, weightsType: step.In[1].Type, outType: out.Type,
		scratch: scratch, depth: depth, columns: out.Shape[len(out.Shape)-1],
	}
	if out.Type != tensor.Int32 {
		p.offset, p.scale = step.In[ir.SumOffset].Buffer(), step.In[ir.SumScale].Buffer()
	}
	scratch.Reserve(tensor.Bytes(tensor.Int32, []int{depth + p.columns}))
	return p
}

func (p *integerProduct) rows() (inputs, sums []int32) {
	words := tensor.As[int32](p.scratch.Data)
	return words[:p.depth], words[p.depth:][:p.columns]
}

// signFlip makes the bytes of a type unsigned. Differences between them stay as they were.
func signFlip(t tensor.Type) byte {
	if t == tensor.Int8 {
		return 0x80
	}
	return 0
}

// center puts count inputs, less their zero point, step apart in row.
func (p *integerProduct) center(row []int32, step, from, count int) {
	flip := signFlip(p.xType)
	zero := int32(p.xZero.Data[0] ^ flip)
	for i, code := range p.x.Data[from:][:count] {
		row[i*step] = int32(code^flip) - zero
	}
}

// multiply sets the sums of the columns from first on. weights has a row for each of them, or without transposed, for each input.
func (p *integerProduct) multiply(sums []int32, first int, inputs []int32, weights []byte, transposed bool) {
	flip, zeros, total := signFlip(p.weightsType), p.weightsZero.Data, int32(0)
	for _, x := range inputs {
		total += x
	}
	for j := range sums {
		sums[j] = -total * int32(zeros[min(first+j, len(zeros)-1)]^flip)
	}
	if transposed {
		dotCodes(sums, inputs, weights, flip)
	} else {
		combineCodes(sums, inputs, weights, flip)
	}
}

// dotCodes adds to sums[j] the dot product of x and row j of a matrix with len(x) columns.
func dotCodes(sums, x []int32, rows []byte, flip byte) {
	k := len(x)
	for ; len(sums) >= 4; sums, rows = sums[4:], rows[4*k:] {
		r0, r1, r2, r3 := rows[:k], rows[k:][:k], rows[2*k:][:k], rows[3*k:][:k]
		s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
		for i, value := range x {
			s0 += value * int32(r0[i]^flip)
			s1 += value * int32(r1[i]^flip)
			s2 += value * int32(r2[i]^flip)
			s3 += value * int32(r3[i]^flip)
		}
		sums[0], sums[1], sums[2], sums[3] = s0, s1, s2, s3
	}
	for j := range sums {
		for i, code := range rows[j*k:][:k] {
			sums[j] += x[i] * int32(code^flip)
		}
	}
}

// combineCodes adds to sums each x[i] times row i of a matrix with len(sums) columns.
func combineCodes(sums, x []int32, rows []byte, flip byte) {
	// Eight columns at a time take four multiplications, each for two sums in the halves of a word. Those of a block of rows fit a half.
	const block, halves = 64, 0xff_000000ff
	n, flips := len(sums), uint64(flip)*0x01010101_01010101
	for ; len(x) > 0; x, rows = x[min(block, len(x)):], rows[min(block, len(x))*n:] {
		part, j := x[:min(block, len(x))], 0
		for ; j+8 <= n; j += 8 {
			var s0, s1, s2, s3 int64
			at := j
			for _, value := range part {
				codes, factor := binary.LittleEndian.Uint64(rows[at:at+8])^flips, int64(value)
				s0 += factor * int64(codes&halves)
				s1 += factor * int64(codes>>8&halves)
				s2 += factor * int64(codes>>16&halves)
				s3 += factor * int64(codes>>24&halves)
				at += n
			}
			for i, pair := range [4]int64{s0, s1, s2, s3} {
				sums[j+i] += int32(pair)
				sums[j+i+4] += int32((pair - int64(int32(pair))) >> 32)
			}
		}
		for ; j < n; j++ {
			for i, value := range part {
				sums[j] += value * int32(rows[i*n+j]^flip)
			}
		}
	}
}

// store finishes a row of sums, which starts at the given element of the result.
func (p *integerProduct) store(at int, sums []int32) {
	if p.outType == tensor.Int32 {
		copy(tensor.As[int32](p.out.Data)[at:], sums)
		return
	}
	offset, scale := tensor.As[float32](p.offset.Data), tensor.As[float32](p.scale.Data)
	for j, sum := range sums {
		t := (float32(sum) + offset[j]) * scale[j]
		if p.outType == tensor.Float32 {
			tensor.As[float32](p.out.Data)[at+j] = t
		} else if code := math.RoundToEven(float64(t)) + float64(p.Zero); code > float64(p.Least) {
			p.out.Data[at+j] = byte(int(min(code, float64(p.Greatest))))
		} else {
			p.out.Data[at+j] = byte(p.Least)
		}
	}
}

func integerMatMulKernel(step *provider.Step, op ir.IntegerMatMul, scratch *provider.Scratch) provider.Kernel {
	sizes := step.Product()
	p, batch := newIntegerProduct(step, op.Requantization, sizes.K, scratch), sizes.Batch.Cursor(len(sizes.Batch.Extents))
	return withEpilogue(step, op.Epilogue, func() {
		inputs, sums := p.rows()
		for more := batch.Start(); more; more = batch.Next() {
			for row := range sizes.M {
				step.Deadline.Spend(sizes.K * sizes.N)
				p.center(inputs, 1, batch.Offsets[1]+row*sizes.K, sizes.K)
				p.multiply(sums, 0, inputs, p.weights.Data[batch.Offsets[2]:], op.TransposeB)
				p.store(batch.Offsets[0]+row*sizes.N, sums)
			}
		}
	})
}

func integerConvKernel(step *provider.Step, op ir.IntegerConv, scratch *provider.Scratch) provider.Kernel {
	shape, filter := step.In[0].Shape, step.In[1].Shape
	strides := tensor.Strides(shape)
	t := newTaps(provider.Sliders(op.Window, shape[1:]), strides[1:], step.Deadline)
	channels, cells, filters := shape[len(shape)-1], tensor.Count(filter[2:]), filter[0]/op.Groups
	p, depth := newIntegerProduct(step, op.Requantization, tensor.Count([]int{channels, cells}), scratch), filter[1]*cells
	return withEpilogue(step, op.Epilogue, func() {
		patch, sums := p.rows()
		at := 0
		for image := range shape[0] {
			for more := t.position.Start(); more; more, at = t.position.Next(), at+len(sums) {
				step.Deadline.Spend(depth * filter[0])
				clear(patch)
				for inside := channels > 0 && t.start(); inside; inside = t.inside.Next() {
					p.center(patch[t.kernelOffset():], cells, image*strides[0]+t.inputOffset(), channels)
				}
				for group := range op.Groups {
					first := group * filters
					p.multiply(sums[first:][:filters], first, patch[group*depth:][:depth], p.weights.Data[first*depth:], true)
				}
				p.store(at, sums)
			}
		}
	})
}
