package webgpu

import (
	"time"

	"ortolan/core/limit"
	"ortolan/core/tensor"
	"ortolan/webgpu/passes"
)

// Nothing can stop what has been submitted, so long work goes in parts. They are counted in multiplications.
const (
	// maxPart is about a second's work for a small GPU. A driver may reset a device that spends a few on one submission.
	maxPart = 1 << 37
	// Under a time limit, parts start at minPart, and adapt until each takes about partTime.
	minPart  = 1 << 26
	partTime = 50 * time.Millisecond
)

// workOf is the greater of a pass's arithmetic and its traffic with memory.
func workOf(pass *passes.Pass) int {
	elements := pass.Out.Count()
	for _, in := range pass.In {
		if in.Constant == nil {
			elements += in.Count()
		}
	}
	return max(pass.Products, elementWork*elements, 1)
}

// recordInParts is record for a pass that may be long. It submits the batch whenever that is full.
func (p *Provider) recordInParts(pass boundPass, deadline *limit.Deadline, buffers []*Buffer) {
	perGroup := tensor.DivideUp(pass.work, max(pass.Groups, 1))
	for first := 0; first < pass.Groups; {
		room := maxPart
		if deadline.Set() {
			room = p.timedPart
		}
		count := min(pass.Groups-first, max(room/perGroup, 1))
		if p.batch.work > 0 && p.batch.work+count*perGroup > room {
			p.submitPart(deadline)
			continue
		}
		p.recordRange(pass.pipeline, pass.Pass, first, first+count, buffers)
		first, p.batch.work = first+count, p.batch.work+count*perGroup
	}
}

// submitPart waits for the GPU only under a time limit.
func (p *Provider) submitPart(deadline *limit.Deadline) {
	if !deadline.Set() {
		p.submit(nil, false)
		return
	}
	left, work := deadline.Left(), p.batch.work
	p.submit(nil, true)
	const mostGrowth = 8
	fitting := float64(work) * float64(partTime) / float64(max(left-deadline.Left(), 1))
	p.timedPart = int(max(min(fitting, mostGrowth*float64(p.timedPart), maxPart), minPart))
	deadline.Check()
}
