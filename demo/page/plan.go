//go:build js

package main

import (
	"fmt"
	"slices"
	"syscall/js"
)

// showPlan draws each buffer at its place in the arena, over the steps that need it.
func (c *chart) showPlan(plan js.Value) {
	if !plan.Truthy() || plan.Get("steps").Length() == 0 {
		show(c.id, false)
		return
	}
	steps, arena := plan.Get("steps"), number(plan, "arenaBytes")
	count := steps.Length()
	var boxes []box
	total, live := 0.0, make([]float64, count+1)
	type write struct{ step, offset float64 }
	buffers, writes := items(plan.Get("buffers")), map[write]int{}
	for i, buffer := range buffers {
		if number(buffer, "bytes") > 0 {
			writes[write{number(buffer, "first"), number(buffer, "offset")}] = i
		}
	}
	for i, buffer := range buffers {
		offset, bytes := number(buffer, "offset"), number(buffer, "bytes")
		first, end := max(0, buffer.Get("first").Int()), int(min(number(buffer, "last")+1, float64(count)))
		// A step that works in place takes over the memory of its input.
		if heir, found := writes[write{number(buffer, "last"), offset}]; found && heir != i {
			end--
		}
		if bytes > 0 && first < end {
			boxes = append(boxes, box{float64(first), float64(end), offset / arena, (offset + bytes) / arena, i % colours})
			total += bytes
			live[first] += bytes
			live[end] -= bytes
		}
	}
	for step := 1; step < count; step++ {
		live[step] += live[step-1]
	}
	summary := fmt.Sprintf("An arena of %s holds %s, of %s in all.", formatBytes(arena), formatCount(len(boxes), "buffer"), formatBytes(total))
	if next := plan.Get("stopsAt"); next.Truthy() {
		summary += " The plan stops at " + formatNode(next) + ", which depends on what a run computes."
	}
	c.describe = func(step int) string {
		return formatNode(steps.Index(step)) + ", with " + formatBytes(live[step]) + " of live buffers"
	}
	c.draw(count, boxes, formatBytes(arena), summary)
	c.pick(slices.Index(live[:count], slices.Max(live[:count])))
}
