package main

import (
	"slices"

	"ortolan/core/tensor"
)

// families are the rows of `npm run bench -- --families`. Each has small, large and odd sizes.
var families = []struct {
	name string
	fill func(*sweep)
}{
	{"Arithmetic", arithmetic}, {"Activations and functions", functions}, {"Integers", integers}, {"Logic and Where", logic},
	{"Cast", casts}, {"Transposes", transposes}, {"Copies", copies}, {"Pad", pads},
	{"Convolution", convolutions}, {"Grouped convolution", groupedConvolutions}, {"ConvTranspose", transposedConvolutions},
	{"Pools", pools}, {"Resize", resizes}, {"Sampling and boxes", sampling}, {"Normalisations", normalisations},
	{"Softmax", softmaxes}, {"Reductions", reductions}, {"ArgMax, TopK and CumSum", orders}, {"Gather and Scatter", indexing},
	{"Matrix products", products}, {"Recurrent", recurrent}, {"Quantised", quantised}, {"Signals", signals},
	{"Random", randoms}, {"float16", halfPrecision},
}

const f32, i32, i64, u8, i8 = tensor.Float32, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Int8

func axis(number int) attributes { return attributes{"axis": number} }

// sliding is a window that is alike on all its axes. more alternates the names and values of other attributes.
func sliding(rank, kernel, stride, pad int, more ...any) attributes {
	each := func(value int) []int { return slices.Repeat([]int{value}, rank) }
	a := attributes{"kernel_shape": each(kernel)}
	if stride != 1 {
		a["strides"] = each(stride)
	}
	if pad != 0 {
		a["pads"] = append(each(pad), each(pad)...)
	}
	for pair := range slices.Chunk(more, 2) {
		a[pair[0].(string)] = pair[1]
	}
	return a
}

func arithmetic(s *sweep) {
	s.add("Add", nil, floats(3, 17), floats(17))
	s.add("Add", nil, floats(1, 64, 56, 56), floats(1, 64, 56, 56))
	s.add("Mul", nil, floats(2, 37, 29, 31), floats(2, 37, 1, 1))
	s.add("Sub", nil, floats(300, 1, 2), floats(1, 200, 2))
	s.add("Div", nil, floats(1, 224, 224, 3), positive(3))
	s.add("Mul", nil, floats(8400, 4), floats(8400, 1))
	s.add("Max", nil, floats(127, 1), floats(1, 513))
	s.add("Sum", nil, floats(128, 384), floats(128, 384), floats(384))
	s.add("Pow", nil, floats(128, 384), scalar(f32, 2))
	s.add("Pow", nil, positive(128, 384), scalar(f32, 0.3))
	s.add("Pow", nil, positive(128, 384), floats(128, 384))
	s.add("Add", nil, between(tensor.Float64, -1, 1, 127, 383), between(tensor.Float64, -1, 1, 383))
	s.add("Mod", attributes{"fmod": 1}, floats(128, 384), scalar(f32, 0.3))
}

func functions(s *sweep) {
	s.add("Relu", nil, floats(1, 10))
	for _, name := range []string{"Relu", "Sigmoid", "Tanh", "Gelu", "Erf", "Exp", "Softplus", "Mish", "Elu", "HardSwish", "LeakyRelu", "Sin", "Cos", "Atan", "Asinh", "Round", "Sign"} {
		s.add(name, nil, between(f32, -4, 4, 127, 383))
	}
	for _, name := range []string{"Log", "Sqrt", "Reciprocal"} {
		s.add(name, nil, positive(127, 383))
	}
	s.add("Clip", nil, floats(1, 64, 56, 56), scalar(f32, 0), scalar(f32, 0.5))
	s.add("PRelu", nil, floats(2, 30, 27, 27), learned(30, 1, 1))
}

func integers(s *sweep) {
	s.add("Add", nil, longs(4), longs(4))
	s.add("Add", nil, longs(127, 383), longs(383))
	s.add("Mul", nil, ints(127, 383), ints(127, 1))
	s.add("Div", nil, longs(127, 383), scalar(i64, 80))
	s.add("Div", nil, ints(127, 383), between(i32, 1, 50, 127, 383))
	s.add("Mod", nil, longs(127, 383), scalar(i64, 80))
	s.add("Mod", nil, ints(127, 383), between(i32, 1, 50, 383))
	s.add("Clip", nil, longs(127, 383), scalar(i64, 0), scalar(i64, 511))
	s.add("Abs", nil, longs(127, 383))
	s.add("Clip", nil, octets(224, 224, 3), scalar(u8, 16), scalar(u8, 235))
	s.add("BitwiseAnd", nil, ints(127, 383), ints(383))
	s.add("BitShift", attributes{"direction": "RIGHT"}, octets(127, 383), scalar(u8, 4))
}

func logic(s *sweep) {
	s.add("And", nil, bools(511, 513), bools(511, 513))
	s.add("Or", nil, bools(2, 1, 1, 255), bools(1, 1, 255, 255))
	s.add("Not", nil, bools(511, 513))
	s.add("Greater", nil, floats(255, 257), scalar(f32, 0))
	s.add("Equal", nil, longs(255, 1), longs(1, 257))
	s.add("Less", nil, ints(255, 257), ints(257))
	s.add("Greater", nil, octets(255, 257), scalar(u8, 127))
	s.add("IsNaN", nil, floats(255, 257))
	s.add("Where", nil, bools(1, 1, 127, 127), floats(1, 6, 127, 127), scalar(f32, -100))
	s.add("Where", nil, bools(127, 383), longs(127, 383), longs(127, 383))
	s.add("Where", nil, bools(5), floats(5), floats(5))
	s.add("NonZero", nil, bools(127, 383))
	s.add("NonZero", nil, floats(3, 40, 41))
	s.add("Compress", axis(0), floats(8400, 6), bools(8400))
	s.add("Trilu", nil, floats(2, 255, 255))
	s.add("Trilu", attributes{"upper": 0}, longs(127, 127))
}

func casts(s *sweep) {
	cast := func(from part, to tensor.Type) { s.add("Cast", attributes{"to": int(to)}, from) }
	cast(octets(224, 224, 3), f32)
	cast(between(f32, 0, 255, 224, 224, 3), u8)
	cast(longs(1, 12), f32)
	cast(longs(127, 383), f32)
	cast(longs(127, 383), i32)
	cast(longs(127, 383), tensor.Bool)
	cast(between(f32, -99, 99, 127, 383), i64)
	cast(bools(127, 383), f32)
	cast(bools(127, 383), i64)
	cast(longs(127, 383), tensor.Float16)
	cast(floats(127, 383), tensor.Float64)
	cast(between(tensor.Float64, -1, 1, 127, 383), f32)
	cast(between(tensor.Int16, -30000, 30000, 48000), f32)
}

func transposes(s *sweep) {
	transpose := func(x part, perm ...int) { s.add("Transpose", attributes{"perm": perm}, x) }
	transpose(floats(5, 7), 1, 0)
	transpose(floats(511, 513), 1, 0)
	transpose(floats(1, 224, 224, 3), 0, 3, 1, 2)
	transpose(floats(1, 3, 224, 224), 0, 2, 3, 1)
	transpose(octets(1, 224, 224, 3), 0, 3, 1, 2)
	transpose(floats(2, 127, 12, 32), 0, 2, 1, 3)
	transpose(floats(2, 127, 12, 32), 0, 2, 3, 1)
	transpose(floats(1, 2, 58, 28, 28), 0, 2, 1, 3, 4)
	transpose(longs(127, 255), 1, 0)
	s.add("DepthToSpace", attributes{"blocksize": 2, "mode": "CRD"}, floats(1, 12, 111, 113))
	s.add("DepthToSpace", attributes{"blocksize": 3}, floats(1, 27, 64, 64))
	s.add("SpaceToDepth", attributes{"blocksize": 2}, floats(1, 3, 224, 224))
}

func copies(s *sweep) {
	s.add("Identity", nil, floats(1, 64, 112, 112))
	s.add("Concat", axis(1), floats(1, 3), floats(1, 5))
	s.add("Concat", axis(1), floats(2, 37, 28, 28), floats(2, 27, 28, 28))
	s.add("Concat", axis(-1), floats(8400, 2), floats(8400, 2), floats(8400, 1))
	s.add("Split", attributes{"axis": -1, "num_outputs": 3}, floats(127, 1152), outputs(3))
	s.add("Split", attributes{"axis": -1, "num_outputs": 4}, floats(8400, 4), outputs(4))
	s.add("Slice", nil, floats(1, 3, 224, 224), list(0, 1), list(224, 224), list(2, 3), list(2, 2))
	s.add("Slice", nil, floats(255, 257), list(-1), list(-999), list(1), list(-1))
	s.add("Slice", nil, floats(8400, 85), list(5), list(85), list(1))
	s.add("Tile", nil, floats(33, 65), list(5, 7))
	s.add("Tile", nil, longs(300, 1), list(1, 80))
	s.add("Expand", nil, floats(2, 1, 1, 255), list(2, 1, 255, 255))
	s.add("Expand", nil, bools(511, 1), list(511, 513))
}

func pads(s *sweep) {
	for _, mode := range []string{"constant", "reflect", "edge"} {
		s.add("Pad", attributes{"mode": mode}, floats(2, 19, 55, 57), list(0, 0, 1, 2, 0, 0, 1, 2))
	}
	s.add("Pad", nil, floats(1, 111, 111, 3), list(0, 0, 0, 0, 0, 1, 1, 0))
	s.add("Pad", nil, floats(1, 255, 7, 7), list(0, 0, 1, 1, 0, 0, 1, 1))
	s.add("Pad", attributes{"mode": "reflect"}, floats(1, 16000), list(0, 200, 0, 200))
	s.add("Pad", nil, octets(3, 200, 224), list(0, 12, 0, 0, 12, 0))
}

func convolutions(s *sweep) {
	s.add("Conv", sliding(2, 3, 1, 1), floats(1, 1, 28, 28), learned(8, 1, 3, 3))
	s.add("Conv", sliding(2, 3, 2, 1), floats(1, 3, 224, 224), learned(16, 3, 3, 3))
	s.add("Conv", sliding(2, 3, 1, 1), floats(3, 19, 27, 29), learned(37, 19, 3, 3), learned(37))
	s.add("Conv", sliding(2, 3, 1, 1), floats(1, 32, 96, 96), learned(3, 32, 3, 3))
	s.add("Conv", sliding(2, 3, 1, 1), floats(1, 32, 96, 96), learned(1, 32, 3, 3))
	s.add("Conv", sliding(2, 5, 1, 2), floats(1, 1, 200, 200), learned(1, 1, 5, 5))
	s.add("Conv", sliding(2, 7, 1, 3), floats(1, 2, 56, 56), learned(1, 2, 7, 7))
	s.add("Conv", sliding(2, 1, 1, 0), floats(1, 24, 56, 56), learned(58, 24, 1, 1))
	s.add("Conv", sliding(2, 1, 1, 0), floats(1, 64, 96, 96), learned(2, 64, 1, 1))
	s.add("Conv", sliding(2, 1, 1, 0), floats(1, 480, 1, 1), learned(120, 480, 1, 1))
	s.add("Conv", sliding(2, 3, 1, 6, "dilations", []int{6, 6}), floats(1, 48, 33, 33), learned(48, 48, 3, 3))
	s.add("Conv", sliding(2, 16, 16, 0), floats(1, 3, 128, 128), learned(192, 3, 16, 16))
	s.add("Conv", sliding(1, 10, 5, 0), floats(1, 1, 16000), learned(64, 1, 10))
	s.add("Conv", sliding(1, 3, 1, 3, "dilations", []int{3}), floats(2, 63, 501), learned(63, 63, 3))
	s.add("Conv", sliding(1, 7, 1, 3), floats(1, 32, 8000), learned(1, 32, 7))
	s.add("Conv", sliding(3, 3, 1, 1), floats(1, 7, 8, 23, 23), learned(14, 7, 3, 3, 3))
}

func groupedConvolutions(s *sweep) {
	s.add("Conv", sliding(2, 3, 1, 1, "group", 58), floats(2, 58, 28, 28), learned(58, 1, 3, 3), learned(58))
	s.add("Conv", sliding(2, 3, 2, 1, "group", 32), floats(1, 32, 112, 112), learned(32, 1, 3, 3))
	s.add("Conv", sliding(2, 7, 1, 3, "group", 384), floats(1, 384, 7, 7), learned(384, 1, 7, 7))
	s.add("Conv", sliding(2, 5, 1, 2, "group", 3), floats(1, 3, 128, 128), learned(3, 1, 5, 5))
	s.add("Conv", sliding(2, 3, 1, 2, "group", 96, "dilations", []int{2, 2}), floats(1, 96, 33, 33), learned(96, 1, 3, 3))
	s.add("Conv", sliding(2, 3, 1, 1, "group", 16), floats(1, 16, 56, 56), learned(32, 1, 3, 3))
	s.add("Conv", sliding(2, 3, 1, 1, "group", 32), floats(1, 128, 28, 28), learned(128, 4, 3, 3))
	s.add("Conv", sliding(2, 1, 1, 0, "group", 3), floats(1, 240, 14, 14), learned(60, 80, 1, 1))
	s.add("Conv", sliding(1, 31, 1, 15, "group", 144), floats(1, 144, 251), learned(144, 1, 31))
	s.add("Conv", sliding(3, 3, 1, 1, "group", 24), floats(1, 24, 8, 20, 20), learned(24, 1, 3, 3, 3))
}

func transposedConvolutions(s *sweep) {
	s.add("ConvTranspose", sliding(2, 2, 2, 0), floats(1, 64, 28, 28), learned(64, 32, 2, 2))
	s.add("ConvTranspose", sliding(2, 4, 2, 1), floats(2, 37, 15, 17), learned(37, 19, 4, 4))
	s.add("ConvTranspose", sliding(2, 3, 2, 1, "output_padding", []int{1, 1}), floats(1, 32, 48, 48), learned(32, 3, 3, 3))
	s.add("ConvTranspose", sliding(2, 3, 2, 1, "output_padding", []int{1, 1}), floats(1, 64, 24, 24), learned(64, 32, 3, 3))
	s.add("ConvTranspose", sliding(2, 4, 2, 1, "group", 21), floats(1, 21, 32, 32), learned(21, 1, 4, 4))
	s.add("ConvTranspose", sliding(1, 16, 8, 4), floats(1, 64, 101), learned(64, 32, 16))
	s.add("ConvTranspose", sliding(1, 512, 128, 0), floats(1, 130, 63), learned(130, 1, 512))
	s.add("ConvTranspose", sliding(3, 2, 2, 0), floats(1, 16, 8, 12, 12), learned(16, 8, 2, 2, 2))
}

func pools(s *sweep) {
	s.add("MaxPool", sliding(2, 2, 2, 0), floats(1, 8, 28, 28))
	s.add("MaxPool", sliding(2, 2, 2, 0), floats(2, 37, 56, 56))
	s.add("MaxPool", sliding(2, 3, 2, 0, "ceil_mode", 1), floats(1, 96, 55, 55))
	s.add("MaxPool", sliding(2, 5, 1, 2), floats(1, 128, 20, 20))
	s.add("MaxPool", sliding(2, 2, 2, 0), floats(1, 16, 56, 56), outputs(2))
	s.add("MaxPool", sliding(1, 3, 3, 0), floats(2, 60, 999))
	s.add("MaxPool", sliding(3, 2, 2, 0), floats(1, 9, 16, 28, 28))
	s.add("AveragePool", sliding(2, 2, 2, 0), floats(1, 128, 28, 28))
	s.add("AveragePool", sliding(2, 3, 1, 1), floats(2, 63, 17, 17))
	s.add("AveragePool", sliding(2, 7, 1, 0), floats(1, 1024, 7, 7))
	s.add("AveragePool", sliding(2, 8, 8, 0), floats(1, 33, 64, 64))
	s.add("AveragePool", sliding(1, 4, 4, 0), floats(1, 80, 1500))
	s.add("GlobalAveragePool", nil, floats(1, 1280, 7, 7))
	s.add("GlobalMaxPool", nil, floats(2, 37, 56, 56))
	s.add("LpPool", sliding(2, 3, 2, 0), floats(1, 19, 55, 55))
}

func resizes(s *sweep) {
	resize := func(mode string, x part, factors ...float32) {
		s.add("Resize", attributes{"mode": mode}, x, omitted, scales(factors...))
	}
	for _, mode := range []string{"nearest", "linear", "cubic"} {
		resize(mode, floats(2, 19, 40, 40), 1, 1, 2, 2)
		resize(mode, floats(1, 3, 300, 400), 1, 1, 0.75, 0.56)
	}
	resize("nearest", floats(1, 256, 5, 5), 1, 1, 2, 2)
	resize("linear", floats(1, 120, 160, 3), 1, 1.5, 1.5, 1)
	resize("linear", floats(1, 64, 250), 1, 1, 4)
	resize("linear", floats(1, 3, 8, 24, 24), 1, 1, 2, 2, 2)
	resize("nearest", octets(1, 3, 120, 160), 1, 1, 2, 2)
	s.add("Resize", attributes{"mode": "linear"}, octets(1, 240, 320, 3), omitted, scales(1, 0.7, 0.7, 1), within(0.005))
	s.add("Resize", attributes{"mode": "linear", "coordinate_transformation_mode": "align_corners"}, floats(1, 21, 17, 17), omitted, omitted, list(1, 21, 129, 129))
	s.add("Resize", attributes{"mode": "linear", "antialias": 1}, floats(1, 3, 300, 400), omitted, omitted, list(1, 3, 112, 112))
}

func sampling(s *sweep) {
	s.add("GridSample", nil, floats(1, 3, 128, 128), floats(1, 128, 128, 2))
	s.add("GridSample", nil, floats(8, 32, 20, 20), floats(8, 300, 4, 2))
	s.add("GridSample", attributes{"padding_mode": "border", "align_corners": 1}, floats(1, 1, 96, 96), floats(1, 96, 96, 2))
	s.add("GridSample", attributes{"mode": "nearest"}, floats(1, 19, 48, 48), floats(1, 48, 48, 2))
	s.add("GridSample", attributes{"mode": "cubic"}, floats(1, 3, 64, 64), floats(1, 64, 64, 2))
	s.add("GridSample", nil, floats(1, 4, 16, 16, 16), floats(1, 16, 16, 16, 3))
	s.add("RoiAlign", attributes{"output_height": 7, "output_width": 7, "sampling_ratio": 2}, floats(1, 64, 50, 50), between(f32, 0, 49, 50, 4), indices(1, 50))
	s.add("NonMaxSuppression", nil, positive(1, 1000, 4), floats(1, 1, 1000), list(100), scales(0.5))
	s.add("NonMaxSuppression", nil, positive(1, 2100, 4), floats(1, 20, 2100), list(50), scales(0.45), scales(0.95))
}

func normalisations(s *sweep) {
	s.add("LayerNormalization", nil, floats(1, 1, 384), learned(384), learned(384))
	s.add("LayerNormalization", nil, floats(2, 127, 383), learned(383), learned(383))
	s.add("LayerNormalization", nil, floats(3136, 24), learned(24), learned(24))
	s.add("BatchNormalization", nil, floats(2, 37, 28, 28), learned(37), learned(37), learned(37), stored(f32, 0.5, 2, 37))
	s.add("BatchNormalization", nil, floats(255, 129), learned(129), learned(129), learned(129), stored(f32, 0.5, 2, 129))
	s.add("InstanceNormalization", nil, floats(2, 19, 55, 57), learned(19), learned(19))
	s.add("GroupNormalization", attributes{"num_groups": 8}, floats(1, 64, 32, 32), learned(64), learned(64))
	s.add("LpNormalization", nil, floats(255, 129))
	s.add("LpNormalization", axis(1), floats(1, 65, 30, 40))
	s.add("LRN", attributes{"size": 5}, floats(1, 48, 27, 27))
}

func softmaxes(s *sweep) {
	s.add("Softmax", nil, floats(1, 1000))
	s.add("Softmax", nil, floats(6, 127, 127))
	s.add("Softmax", nil, floats(8732, 2))
	s.add("Softmax", nil, floats(2400, 12))
	s.add("Softmax", axis(1), floats(1, 21, 65, 65))
	s.add("Softmax", axis(1), floats(1, 2, 160, 160))
	s.add("LogSoftmax", nil, floats(3, 50257))
	s.add("LogSoftmax", nil, floats(999, 29))
}

func reductions(s *sweep) {
	s.add("ReduceSum", nil, floats(3, 17), list(1))
	s.add("ReduceSum", nil, floats(2, 255, 513), list(1, 2))
	s.add("ReduceSum", nil, floats(511, 513), list(0))
	s.add("ReduceSum", nil, floats(30000, 3), list(1))
	s.add("ReduceSum", nil, floats(30000, 3), list(0))
	s.add("ReduceSum", nil, floats(300, 8, 12, 4), list(2))
	s.add("ReduceMean", nil, floats(2, 127, 383), list(-1))
	s.add("ReduceMean", nil, floats(4, 37, 28, 28), list(0, 2, 3))
	s.add("ReduceMax", nil, floats(1, 80, 2100), list(1))
	s.add("ReduceMax", nil, floats(2100, 80), list(1))
	s.add("ReduceMin", nil, floats(100, 100, 2), list(2))
	s.add("ReduceL2", nil, floats(255, 385), list(1))
	s.add("ReduceProd", nil, positive(10000, 2), list(1))
	s.add("ReduceLogSumExp", nil, floats(255, 385), list(1))
	s.add("ReduceSum", nil, longs(127, 383), list(1))
	s.add("ReduceSum", nil, ints(127, 383), list(0))
	s.add("ReduceMax", nil, ints(127, 383), list(1))
	s.add("ReduceMax", nil, octets(127, 383), list(1))
}

func orders(s *sweep) {
	s.add("ArgMax", axis(-1), floats(1, 50257))
	s.add("ArgMax", axis(-1), floats(2100, 80))
	s.add("ArgMax", axis(-1), floats(10000, 3))
	s.add("ArgMax", axis(1), floats(1, 21, 129, 129))
	s.add("ArgMin", axis(-1), floats(100, 1024))
	s.add("ArgMax", axis(-1), ints(64, 77))
	s.add("TopK", nil, floats(1, 1000), list(5), outputs(2))
	s.add("TopK", nil, floats(1, 50257), list(50), outputs(2))
	s.add("TopK", nil, floats(1, 8400), list(300), outputs(2))
	s.add("TopK", nil, floats(1, 4000), list(4000), outputs(2))
	s.add("TopK", nil, floats(512, 512), list(20), outputs(2))
	s.add("TopK", nil, floats(2000, 8), list(2), outputs(2))
	s.add("TopK", attributes{"axis": 0, "largest": 0}, floats(255, 257), list(9), outputs(2))
	s.add("TopK", nil, longs(64, 1000), list(10), outputs(2))
	s.add("CumSum", nil, floats(127, 383), scalar(i64, 1))
	s.add("CumSum", nil, floats(127, 383), scalar(i64, 0))
	s.add("CumSum", nil, ints(8, 511), scalar(i64, 1))
}

func indexing(s *sweep) {
	s.add("Gather", nil, learned(5000, 384), indices(5000, 1, 127))
	s.add("Gather", nil, learned(169, 3), indices(169, 2401))
	s.add("Gather", nil, floats(30000), indices(30000, 30000))
	s.add("Gather", axis(1), floats(255, 257), indices(257, 99))
	s.add("Gather", axis(2), floats(1, 8400, 6), scalar(i64, 4))
	s.add("GatherElements", axis(1), floats(255, 257), indices(257, 255, 99))
	s.add("GatherElements", axis(1), floats(1, 2100, 80), indices(2100, 1, 300, 80))
	s.add("GatherND", nil, floats(63, 63, 17), indices(63, 3000, 2))
	s.add("ScatterND", attributes{"reduction": "add"}, floats(999, 65), indices(999, 500, 1), floats(500, 65))
	s.add("ScatterND", nil, floats(127, 127), indices(127, 5000, 2), floats(5000))
	s.add("ScatterElements", axis(1), floats(255, 257), indices(257, 255, 99), floats(255, 99))
	s.add("ScatterElements", attributes{"reduction": "add"}, longs(1000), indices(1000, 20000), longs(20000))
	s.add("OneHot", nil, indices(91, 900), scalar(i64, 91), scales(0, 1))
	s.add("Unique", nil, longs(5000))
}

func products(s *sweep) {
	s.add("MatMul", nil, floats(3, 5), floats(5, 7))
	s.add("MatMul", nil, floats(127, 255), learned(255, 129))
	s.add("MatMul", nil, floats(1, 768), learned(768, 1001))
	s.add("MatMul", nil, floats(999, 511), floats(511))
	s.add("MatMul", nil, floats(1, 511), floats(511, 513))
	s.add("MatMul", nil, floats(12, 49, 32), floats(12, 32, 49))
	s.add("MatMul", nil, floats(2000, 3, 3), floats(2000, 3, 3))
	s.add("MatMul", nil, floats(20000, 3), learned(3, 3))
	s.add("MatMul", nil, learned(63, 127), floats(4, 127, 65))
	s.add("MatMul", nil, ints(63, 65), ints(65, 67))
	s.add("Gemm", attributes{"transB": 1}, floats(3, 1280), learned(1000, 1280), learned(1000))
	s.add("Gemm", attributes{"transA": 1, "alpha": 0.5}, floats(255, 63), floats(255, 129), floats(63, 129))
	s.add("Einsum", attributes{"equation": "bhid,bhjd->bhij"}, floats(2, 4, 63, 32), floats(2, 4, 65, 32))
	s.add("Einsum", attributes{"equation": "bqc,bchw->bqhw"}, floats(1, 20, 64), floats(1, 64, 40, 40))
	s.add("Einsum", attributes{"equation": "nd,nd->n"}, floats(999, 65), floats(999, 65))
	s.add("Einsum", attributes{"equation": "i,j->ij"}, floats(511), floats(64))
}

func recurrent(s *sweep) {
	cell := func(operator string, gates, steps, batch, width, hidden, directions int) {
		a := attributes{"hidden_size": hidden}
		if directions == 2 {
			a["direction"] = "bidirectional"
		}
		s.add(operator, a, floats(steps, batch, width),
			learned(directions, gates*hidden, width), learned(directions, gates*hidden, hidden), learned(directions, 2*gates*hidden))
	}
	cell("LSTM", 4, 1, 1, 128, 128, 1)
	cell("LSTM", 4, 50, 1, 96, 48, 2)
	cell("LSTM", 4, 20, 7, 65, 129, 1)
	cell("LSTM", 4, 300, 1, 8, 16, 1)
	cell("GRU", 3, 50, 1, 64, 256, 1)
	cell("GRU", 3, 33, 5, 31, 33, 2)
	cell("RNN", 1, 50, 2, 64, 64, 1)
}

func quantised(s *sweep) {
	scale, zero, signed := scalar(f32, 0.02), scalar(u8, 128), scalar(i8, 0)
	codes := func(shape ...int) part { return stored(i8, -64, 64, shape...) }
	// A result that lies near a tie may be rounded either way.
	oneStep := within(0.02)
	s.add("QuantizeLinear", nil, floats(127, 383), scale, zero, oneStep)
	s.add("DequantizeLinear", nil, octets(127, 383), scale, zero)
	s.add("DequantizeLinear", axis(1), between(i8, -128, 128, 2, 37, 28, 28), stored(f32, 0.01, 0.1, 37))
	s.add("DynamicQuantizeLinear", nil, floats(127, 383), outputs(3), oneStep)
	s.add("MatMulInteger", nil, octets(127, 383), codes(383, 129), zero)
	s.add("MatMulInteger", nil, octets(1, 768), codes(768, 768), zero)
	s.add("QLinearMatMul", nil, octets(63, 255), scale, zero, codes(255, 129), scale, signed, scalar(f32, 1), zero, oneStep)
	s.add("ConvInteger", sliding(2, 3, 1, 1), octets(1, 19, 28, 28), stored(u8, 0, 256, 37, 19, 3, 3), zero, zero)
	s.add("QLinearConv", sliding(2, 1, 1, 0), octets(1, 96, 28, 28), scale, zero, codes(24, 96, 1, 1), scale, signed, scalar(f32, 1), zero, oneStep)
	s.add("QLinearConv", sliding(2, 3, 1, 1, "group", 96), octets(1, 96, 28, 28), scale, zero, codes(96, 1, 3, 3), scale, signed, scalar(f32, 0.2), zero, oneStep)
	s.add("com.microsoft.QLinearAdd", nil, octets(1, 64, 28, 28), scale, zero, octets(1, 64, 28, 28), scale, zero, scalar(f32, 0.04), zero, oneStep)
	s.add("com.microsoft.QLinearSigmoid", nil, octets(127, 383), scale, zero, scalar(f32, 1.0/256), scalar(u8, 0), oneStep)
	s.add("MaxPool", sliding(2, 3, 2, 1), octets(1, 32, 56, 56))
	s.add("com.microsoft.MatMulNBits", attributes{"K": 512, "N": 512, "bits": 4, "block_size": 32}, floats(1, 512), stored(u8, 0, 256, 512, 16, 16), learned(512*16))
}

func signals(s *sweep) {
	s.add("STFT", nil, floats(1, 16000, 1), scalar(i64, 160), learned(400))
	s.add("STFT", nil, floats(1, 16000, 1), scalar(i64, 128), learned(512))
	s.add("DFT", nil, floats(63, 256, 2))
	s.add("DFT", attributes{"onesided": 1}, floats(1, 4096, 1))
	s.add("DFT", attributes{"inverse": 1}, floats(200, 20, 2))
}

func randoms(s *sweep) {
	// The two runtimes need not draw the same numbers.
	unlike := within(2)
	s.add("RandomNormalLike", nil, floats(1, 192, 255), unlike)
	s.add("RandomUniformLike", nil, floats(1, 192, 255), unlike)
	s.add("RandomNormalLike", attributes{"seed": 1.0}, floats(1, 2, 63), unlike)
	s.add("Multinomial", attributes{"sample_size": 8}, floats(4, 5000), unlike)
}

func halfPrecision(s *sweep) {
	weights, rounded := func(shape ...int) part { return stored(tensor.Float16, -0.1, 0.1, shape...) }, within(0.004)
	s.add("Cast", attributes{"to": int(f32)}, halves(127, 383))
	s.add("Cast", attributes{"to": int(tensor.Float16)}, floats(127, 383))
	s.add("Add", nil, halves(127, 383), halves(383), rounded)
	s.add("Sigmoid", nil, halves(127, 383), rounded)
	s.add("Transpose", nil, halves(255, 257))
	s.add("Softmax", nil, halves(6, 127, 127), rounded)
	s.add("LayerNormalization", nil, halves(127, 383), weights(383), weights(383), rounded)
	s.add("MatMul", nil, halves(63, 384), weights(384, 384), rounded)
	s.add("Conv", sliding(2, 3, 1, 1), halves(1, 32, 28, 28), weights(32, 32, 3, 3), rounded)
}
