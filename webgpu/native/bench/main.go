//go:build cgo

// Bench times models on this machine's GPU, after it has compared their outputs with the portable kernels'.
//
//	go run ./webgpu/native/bench [-seconds 2] [-steps] MODEL.onnx[:1x3x224x224] ...
//
// The shape is that of each input whose own is not fixed. Floats get noise, and other types 1.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ortolan/core"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/webgpu"
	"ortolan/webgpu/native"
)

var (
	seconds = flag.Float64("seconds", 2, "how long to time each model")
	steps   = flag.Bool("steps", false, "list the time of each step")
)

// counted counts the work that reaches a device.
type counted struct {
	*native.Device
	dispatches, submits int
}

func (c *counted) Submit(dispatches []webgpu.Dispatch, staging webgpu.Handle, reads []webgpu.Read) error {
	c.dispatches, c.submits = c.dispatches+len(dispatches), c.submits+1
	return c.Device.Submit(dispatches, staging, reads)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: bench [-seconds 2] [-steps] MODEL.onnx[:1x3x224x224] ...")
	}
	device := must(native.Open())
	defer device.Close()
	if fmt.Print(device.Name); device.Software {
		fmt.Print(", a SOFTWARE adapter: its times say nothing of hardware")
	}
	fmt.Println("\n| Model | Median, ms | First run, ms | Dispatches | Submits | Difference |\n|---|--:|--:|--:|--:|--:|")
	for _, argument := range flag.Args() {
		path, shape, _ := strings.Cut(argument, ".onnx:")
		measure(&counted{Device: device}, strings.TrimSuffix(path, ".onnx")+".onnx", shape)
	}
}

func feedsFor(session *core.Session, written string) map[string]core.Tensor {
	feeds := map[string]core.Tensor{}
	for i, info := range session.Inputs() {
		var shape []int
		for _, extent := range info.Shape {
			shape = append(shape, extent.Size)
		}
		if !info.Ranked || slices.ContainsFunc(info.Shape, func(d onnx.Dimension) bool { return d.Size < 0 }) {
			if shape = nil; written == "" {
				log.Fatalf("input %q has no fixed shape; give one after the file's name", info.Name)
			}
			for extent := range strings.SplitSeq(written, "x") {
				shape = append(shape, must(strconv.Atoi(extent)))
			}
		}
		t := tensor.New(info.Type, shape...)
		for at, value := range modelfile.Random(uint64(i), 1, shape...).Floats() {
			if !t.Type.Is(tensor.Floats) {
				value = 1
			}
			t.Type.SetFloat(t.Data, at, value)
		}
		feeds[info.Name] = t
	}
	return feeds
}

// difference is the greatest, as a share of the greatest magnitude in its output.
func difference(got, want map[string]core.Tensor) (worst float64) {
	for name, expected := range want {
		gap, greatest, values := 0.0, math.SmallestNonzeroFloat32, got[name].Floats()
		for i, value := range expected.Floats() {
			gap, greatest = max(gap, math.Abs(value-values[i])), max(greatest, math.Abs(value))
		}
		worst = max(worst, gap/greatest)
	}
	return worst
}

func measure(device *counted, path, shape string) {
	gpu := webgpu.New(device, webgpu.Options{})
	defer gpu.Release()
	reference, session := must(core.Open(path, core.Options{})), must(core.Open(path, core.Options{Accelerator: gpu}))
	feeds := feedsFor(session, shape)
	var outputs map[string]core.Tensor
	run := func() float64 {
		device.dispatches, device.submits = 0, 0
		start := time.Now()
		if outputs = must(session.Run(feeds)); gpu.Failure() != "" {
			log.Fatalf("%s left the GPU: %s", path, gpu.Failure())
		}
		return time.Since(start).Seconds() * 1e3
	}
	first := run()
	differs := difference(outputs, must(reference.Run(feeds)))
	times := []float64{run()}
	for start := time.Now(); time.Since(start).Seconds() < *seconds; {
		times = append(times, run())
	}
	slices.Sort(times)
	fmt.Printf("| %s %s | %.3f | %.0f | %d | %d | %.0e |\n", filepath.Base(path), shape, times[len(times)/2], first, device.dispatches, device.submits, differs)
	if *steps {
		session.SetTimed(true)
		run()
		for _, step := range session.Steps() {
			fmt.Printf("%10.3f ms  %s%v on %s, from %s %q %s\n", step.Elapsed.Seconds()*1e3, step.Primitive, step.Shape, step.Provider, step.Operator, step.Node, step.Reason)
		}
	}
}
