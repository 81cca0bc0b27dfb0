package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

func init() {
	define("RoiAlign", spec{
		since: 10, inputs: 3, types: tensor.Floats, widen: true,
		attributes: "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
	}, roiAlign)
	define("MaxRoiPool", spec{inputs: 2, attributes: "pooled_shape spatial_scale", types: tensor.Floats, widen: true}, maxRoiPool)
}

// binTap is a position on one axis of the image, with its weight.
type binTap struct {
	at     int
	weight float64
}

// regionPooler cuts regions of images into bins. A bin is the sum, or the greatest,
// of the cells at each pair of a vertical and a horizontal tap, times both weights.
type regionPooler struct {
	deadline *limit.Deadline
	greatest bool
	bins     [2]int
	// taps appends those of one bin, on an axis where the region has the given ends.
	taps func(taps []binTap, start, end float64, bin, bins, extent int) []binTap
	// down and across are the taps of one bin. columns has those across each bin of a region, which end at ends.
	down, across, columns []binTap
	ends                  []int
}

// lower pools x [N, C, H, W] over rois [R, 4], which hold x1, y1, x2 and y2, and belong to the images that batch names.
func (p *regionPooler) lower(c *Call, rois, batch *ir.Value) *ir.Value {
	x := c.In[0]
	requireRank("the input", x, 4)
	shape := dim.Shape{rois.Shape[0], dim.Of(p.bins[0]), dim.Of(p.bins[1]), x.Shape[1]}
	images := fromStart(batch, x.Shape[0])
	p.deadline = c.Node.Deadline
	return c.Host(func(in, out []tensor.Tensor) {
		if in[0].Type == tensor.Float32 {
			poolRegions[float32](p, in, out[0])
		} else {
			poolRegions[float64](p, in, out[0])
		}
	}, []*ir.Value{x.MoveAxis(1, 3), rois, c.Iota(tensor.Int32, x.Shape[0]).Gather(0, images)}, ir.Result{Type: x.Type, Shape: shape})[0].MoveAxis(3, 1)
}

func poolRegions[T float32 | float64](p *regionPooler, in []tensor.Tensor, result tensor.Tensor) {
	height, width, channels := in[0].Shape[1], in[0].Shape[2], in[0].Shape[3]
	out := tensor.As[T](result.Data)
	clear(out)
	if height*width == 0 {
		return
	}
	for r, image := range tensor.As[int32](in[2].Data) {
		cells := tensor.As[T](in[0].Data)[int(image)*height*width*channels:]
		edge := func(i int) float64 { return in[1].Type.Float(in[1].Data, 4*r+i) }
		p.columns, p.ends = p.columns[:0], append(tensor.Grow(p.ends[:0], p.bins[1]+1), 0)
		for column := range p.bins[1] {
			p.down = p.taps(p.down[:0], edge(0), edge(2), column, p.bins[1], width)
			p.deadline.Spend(len(p.down) + 1)
			p.columns = append(tensor.Grow(p.columns, len(p.down)), p.down...)
			p.ends = append(p.ends, len(p.columns))
		}
		for row := range p.bins[0] {
			p.down = p.taps(p.down[:0], edge(1), edge(3), row, p.bins[0], height)
			for column := range p.bins[1] {
				p.across = p.columns[p.ends[column]:p.ends[column+1]]
				p.deadline.Spend((len(p.down) + 1) * (len(p.across) + 1) * channels)
				poolBin(p, out[:channels], cells, width)
				out = out[channels:]
			}
		}
	}
}

func poolBin[T float32 | float64](p *regionPooler, bin, cells []T, width int) {
	for i, y := range p.down {
		tap := func(j int) ([]T, T) {
			return cells[(y.at*width+p.across[j].at)*len(bin):][:len(bin)], T(y.weight * p.across[j].weight)
		}
		j := 0
		for ; !p.greatest && j+2 <= len(p.across); j += 2 {
			first, a := tap(j)
			second, b := tap(j + 1)
			addTwoWeighted(bin, first, second, a, b)
		}
		for ; j < len(p.across); j++ {
			cell, weight := tap(j)
			if !p.greatest || i+j == 0 {
				addWeighted(bin, cell, weight)
				continue
			}
			for k, value := range cell {
				if weight*value > bin[k] {
					bin[k] = weight * value
				}
			}
		}
	}
}

// addWeighted is unrolled, because a turn of a loop is costly in wasm.
func addWeighted[T float32 | float64](sums, values []T, weight T) {
	k := 0
	for ; k+8 <= len(sums); k += 8 {
		s, v := (*[8]T)(sums[k:]), (*[8]T)(values[k:])
		s[0], s[1], s[2], s[3] = s[0]+weight*v[0], s[1]+weight*v[1], s[2]+weight*v[2], s[3]+weight*v[3]
		s[4], s[5], s[6], s[7] = s[4]+weight*v[4], s[5]+weight*v[5], s[6]+weight*v[6], s[7]+weight*v[7]
	}
	for ; k < len(sums); k++ {
		sums[k] += weight * values[k]
	}
}

// addTwoWeighted halves the loads and stores of the sums.
func addTwoWeighted[T float32 | float64](sums, first, second []T, a, b T) {
	k := 0
	for ; k+8 <= len(sums); k += 8 {
		s, u, v := (*[8]T)(sums[k:]), (*[8]T)(first[k:]), (*[8]T)(second[k:])
		s[0], s[1], s[2], s[3] = s[0]+a*u[0]+b*v[0], s[1]+a*u[1]+b*v[1], s[2]+a*u[2]+b*v[2], s[3]+a*u[3]+b*v[3]
		s[4], s[5], s[6], s[7] = s[4]+a*u[4]+b*v[4], s[5]+a*u[5]+b*v[5], s[6]+a*u[6]+b*v[6], s[7]+a*u[7]+b*v[7]
	}
	for ; k < len(sums); k++ {
		sums[k] += a*first[k] + b*second[k]
	}
}

// maxBinSamples bounds the samples on one axis of a bin, and so the time that a region far larger than its image takes.
const maxBinSamples = 1 << 14

func roiAlign(c *Call) *ir.Value {
	rois, batch := c.In[1], c.In[2]
	rois.Require(tensor.Floats)
	batch.Require(tensor.Integers)
	requireRank("batch_indices", batch, 1)
	requireShape("rois", rois, batch.Shape[0], dim.Of(4))
	halfPixel := c.choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel") == "half_pixel" &&
		(c.Node.Opset >= 16 || c.has("coordinate_transformation_mode"))
	if rois = rois.Times(c.float("spatial_scale", 1)); halfPixel {
		rois = rois.Plus(-0.5)
	}
	ratio, narrow := c.int("sampling_ratio", 0), rois.Type == tensor.Float32
	if ratio < 0 {
		fault.Raise(fault.Attribute, "sampling_ratio is %d; expected 0 or more", ratio)
	}
	p := &regionPooler{greatest: c.choice("mode", "avg", "max") == "max", bins: [2]int{c.positive("output_height", 1), c.positive("output_width", 1)}}
	p.taps = func(taps []binTap, start, end float64, bin, bins, extent int) []binTap {
		length := end - start
		if narrow { // The number of samples must not rise for a difference that float32 cannot hold.
			length = float64(float32(length))
		}
		if !halfPixel {
			length = max(length, 1)
		}
		span, samples := length/float64(bins), float64(ratio)
		if ratio == 0 {
			samples = math.Ceil(span)
		}
		if !(samples <= maxBinSamples) {
			fault.Raise(fault.Limit, "a region from %v to %v needs %v samples across each bin, and the limit is %d", start, end, samples, maxBinSamples)
		}
		for i := 0.0; i < samples; i++ {
			taps = p.sample(taps, start+(float64(bin)+(i+0.5)/samples)*span, samples, extent)
		}
		return taps
	}
	return p.lower(c, rois, batch)
}

// sample adds the two cells around a position. A position more than a cell outside the image counts as 0.
func (p *regionPooler) sample(taps []binTap, at, samples float64, extent int) []binTap {
	if !(at >= -1 && at <= float64(extent)) {
		if p.greatest && (len(taps) == 0 || taps[len(taps)-1] != binTap{}) {
			return append(taps, binTap{})
		}
		return taps
	}
	at = min(max(at, 0), float64(extent-1))
	below := int(at)
	fraction := at - float64(below)
	pair := [2]binTap{{below, 1 - fraction}, {min(below+1, extent-1), fraction}}
	if p.greatest {
		return append(taps, pair[:]...)
	}
	// Neighbouring samples share cells, which a sum needs to read only once.
	for _, tap := range pair {
		k := max(len(taps)-2, 0)
		for k < len(taps) && taps[k].at != tap.at {
			k++
		}
		if k == len(taps) {
			taps = append(taps, binTap{at: tap.at})
		}
		taps[k].weight += tap.weight / samples
	}
	return taps
}

func maxRoiPool(c *Call) *ir.Value {
	rois, bins := c.In[1], c.ints("pooled_shape")
	rois.Require(tensor.Floats)
	requireRank("rois", rois, 2)
	requireShape("rois", rois, rois.Shape[0], dim.Of(5))
	if len(bins) != 2 || min(bins[0], bins[1]) < 1 {
		fault.Raise(fault.Attribute, "pooled_shape is %v; expected a height and a width of 1 or more", bins)
	}
	p := &regionPooler{greatest: true, bins: [2]int(bins), taps: func(taps []binTap, start, end float64, bin, bins, extent int) []binTap {
		start = math.Round(start)
		length := max(math.Round(end)-start+1, 1)
		from, to := math.Floor(float64(bin)*length/float64(bins)), math.Ceil(float64(bin+1)*length/float64(bins))
		for at := max(start+from, 0); at < min(start+to, float64(extent)); at++ {
			taps = append(taps, binTap{int(at), 1})
		}
		return taps
	}}
	return p.lower(c, rois.Slice(1, dim.One, dim.Of(4), 1).Times(c.float("spatial_scale", 1)), rois.Part(1, 0, dim.One).Unflatten(1))
}
