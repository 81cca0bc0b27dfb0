// Package webgpu is the GPU provider. It places steps, plans buffers and records
// dispatches, for a Device: package native has one for Go programs, and web/ has the browser's.
//
//	device, err := native.Open()
//	...
//	gpu := webgpu.New(device, webgpu.Options{})
//	defer gpu.Release()
//	session, err := core.Open("model.onnx", core.Options{Accelerator: gpu})
//
// If the device fails, the run is repeated on the CPU, and Failure says why.
package webgpu

import (
	"ortolan/core/fault"
	"ortolan/core/provider"
	"ortolan/webgpu/passes"
)

// Options configures a Provider.
type Options struct {
	// Selective leaves work on the CPU where it would take less time there than a round trip to the GPU.
	Selective bool
	// Tolerance, if it is not 0, runs each step on the CPU as well. The run fails with fault.Mismatch at the
	// first step whose results differ by more than this share of the greatest. It is for debugging.
	Tolerance float64
}

// Provider serves one session.
type Provider struct {
	// Destinations says where each output of the next run goes. Those that it leaves out go to the CPU.
	Destinations []Destination

	options   Options
	device    Device
	limits    Limits
	pipelines map[passes.Shader]Handle
	weights   map[weightKey]*weight
	pool      pool
	batch     batch
	// timedPart is the most work in one submit of a run that has a time limit.
	timedPart int
	// fetched holds the outputs that come back to the CPU.
	fetched [][]byte

	failure string
	// After a failure, the next rest runs stay on the CPU. Each further failure doubles that.
	rest, failures int
}

// New returns a provider that holds objects of the device until Release.
func New(device Device, options Options) *Provider {
	p := &Provider{options: options, device: device, limits: device.Limits(), pipelines: map[passes.Shader]Handle{}, weights: map[weightKey]*weight{}, timedPart: minPart}
	p.pool.device, p.pool.limit = device, p.limits.Binding
	return p
}

// Name implements provider.Accelerator.
func (*Provider) Name() string { return "webgpu" }

// Failure says why the last run left the GPU. It is empty if it did not.
func (p *Provider) Failure() string { return p.failure }

// Begin implements provider.Accelerator.
func (p *Provider) Begin() bool {
	if p.rest > 0 {
		p.rest--
		return false
	}
	p.failure = ""
	return true
}

// keepRuns is how many runs an unused buffer or bind group outlasts, at least.
const keepRuns = 16

// End implements provider.Accelerator.
func (p *Provider) End() {
	p.discardBatch()
	if p.pool.endRun(); p.pool.run%keepRuns == 0 {
		p.evict(p.pool.run - keepRuns)
		p.evictWeights(false)
	}
}

// evict frees what has not been used since the given run.
func (p *Provider) evict(run int) {
	p.pool.evict(run)
	p.evictGroups(run)
}

// freeMemory lets go of every buffer. Any of them may be invalid after a failure, which may also have been for want of memory.
func (p *Provider) freeMemory() {
	p.discardBatch()
	p.evict(p.pool.run + 1)
	p.evictWeights(true)
	p.freeBatchBuffers()
}

// abandon gives up the run.
func (p *Provider) abandon(reason string) {
	p.failure = reason
	fault.Raise(provider.Abandoned, "%s", reason)
}

func (p *Provider) fail(err error) {
	p.freeMemory()
	p.rest = 1 << min(p.failures, 20)
	p.failures++
	p.abandon(err.Error())
}

// Release frees all that the provider holds on the device. Outputs that stayed there are not among that.
func (p *Provider) Release() {
	p.freeMemory()
	for _, pipeline := range p.pipelines {
		p.device.Destroy(pipeline)
	}
	clear(p.pipelines)
}

func layoutOf(shader passes.Shader) Layout { return Layout{uint32(shader.Reads), shader.Defers} }

func (p *Provider) pipeline(shader passes.Shader) Handle {
	pipeline := p.pipelines[shader]
	if pipeline == 0 {
		pipeline = p.device.CreatePipeline(shader.Source(), layoutOf(shader))
		p.pipelines[shader] = pipeline
	}
	return pipeline
}
