package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"ortolan/core/tensor"
)

// network writes a classifier as PyTorch would export it without folding, from weights in timm's naming.
type network struct {
	graph
	entries map[string]struct {
		Shape   []int
		Offsets [2]int `json:"data_offsets"`
	}
	data []byte
}

func loadNetwork(path string) *network {
	file, err := os.ReadFile(path)
	check(err)
	end := 8 + binary.LittleEndian.Uint64(file)
	n := &network{data: file[end:]}
	check(json.Unmarshal(file[8:end], &n.entries))
	return n
}

func (n *network) has(layer string) bool { return n.shape(layer) != nil }

func (n *network) shape(layer string) []int { return n.entries[layer+".weight"].Shape }

func (n *network) weights(name string) string {
	entry, ok := n.entries[name]
	if !ok {
		log.Fatalf("the weights have no tensor %q", name)
	}
	return n.Constant(tensor.Tensor{Type: tensor.Float32, Shape: entry.Shape, Data: n.data[entry.Offsets[0]:entry.Offsets[1]]})
}

// convNorm is a convolution that keeps the size, apart from its stride, and a batch normalisation.
func (n *network) convNorm(x, conv, norm string, stride int) string {
	shape, groups := n.shape(conv), 1
	if shape[1] == 1 {
		groups = shape[0]
	}
	pad := shape[2] / 2
	x = n.Op("Conv", attributes{"kernel_shape": shape[2:], "strides": []int{stride, stride}, "pads": []int{pad, pad, pad, pad}, "group": groups},
		x, n.weights(conv+".weight"))
	return n.Op("BatchNormalization", nil, x,
		n.weights(norm+".weight"), n.weights(norm+".bias"), n.weights(norm+".running_mean"), n.weights(norm+".running_var"))
}

func (n *network) image() string { return n.Input("input", tensor.Float32, "batch", 3, 224, 224) }

func (n *network) classify(x, layer string) *graph {
	x = n.Op("Flatten", nil, n.Op("GlobalAveragePool", nil, x))
	return n.Finish("logits", n.Op("Gemm", attributes{"transB": 1}, x, n.weights(layer+".weight"), n.weights(layer+".bias")))
}

func (n *network) resNet18() *graph {
	x := n.Op("Relu", nil, n.convNorm(n.image(), "conv1", "bn1", 2))
	x = n.Op("MaxPool", attributes{"kernel_shape": []int{3, 3}, "strides": []int{2, 2}, "pads": []int{1, 1, 1, 1}}, x)
	for index := range 8 {
		block := fmt.Sprintf("layer%d.%d.", 1+index/2, index%2)
		shortcut, stride := x, 1
		if n.has(block + "downsample.0") {
			shortcut, stride = n.convNorm(x, block+"downsample.0", block+"downsample.1", 2), 2
		}
		x = n.Op("Relu", nil, n.convNorm(x, block+"conv1", block+"bn1", stride))
		x = n.Op("Relu", nil, n.Op("Add", nil, n.convNorm(x, block+"conv2", block+"bn2", 1), shortcut))
	}
	return n.classify(x, "fc")
}

func (n *network) mobileNetV2() *graph {
	relu6 := func(x string) string { return n.Op("Clip", nil, x, n.Scalar(0), n.Scalar(6)) }
	x := relu6(n.convNorm(n.image(), "conv_stem", "bn1", 2))
	x = relu6(n.convNorm(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1", 1))
	x = n.convNorm(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2", 1)
	for stage, stride := range []int{2, 2, 2, 1, 2, 1} {
		for index := 0; n.has(fmt.Sprintf("blocks.%d.%d.conv_pw", 1+stage, index)); index, stride = index+1, 1 {
			block := fmt.Sprintf("blocks.%d.%d.", 1+stage, index)
			y := relu6(n.convNorm(x, block+"conv_pw", block+"bn1", 1))
			y = relu6(n.convNorm(y, block+"conv_dw", block+"bn2", stride))
			if y = n.convNorm(y, block+"conv_pwl", block+"bn3", 1); index > 0 {
				y = n.Op("Add", nil, y, x)
			}
			x = y
		}
	}
	return n.classify(relu6(n.convNorm(x, "conv_head", "bn2", 1)), "classifier")
}
