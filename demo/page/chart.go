//go:build js

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall/js"

	"honnef.co/go/js/dom/v2"
)

// colours is the number of series that the style sheet has a colour for.
const colours = 6

// chart draws boxes over a model's steps. The pointer or a slider picks the step that it describes.
type chart struct {
	id       string
	slider   *dom.HTMLInputElement
	steps    int
	describe func(step int) string
}

// box spans steps from left to right, and shares of the chart's height from bottom to top.
type box struct {
	left, right, bottom, top float64
	colour                   int
}

func newChart(id string) *chart {
	c := &chart{id: id}
	c.slider = c.part("input").(*dom.HTMLInputElement)
	on(c.slider, "input", func() { c.pick(int(c.slider.ValueAsNumber())) })
	plot := c.part(".plot")
	plot.AddEventListener("pointermove", false, func(event dom.Event) {
		bounds := plot.GetBoundingClientRect()
		c.pick(int((number(event.Underlying(), "clientX") - bounds.Left()) / bounds.Width() * float64(c.steps)))
	})
	return c
}

func (c *chart) part(selector string) dom.Element { return byID(c.id).QuerySelector(selector) }

// draw makes one path of all boxes of a colour, so that a large model adds no elements.
func (c *chart) draw(steps int, boxes []box, scale, summary string) {
	var outlines [colours]strings.Builder
	for _, b := range boxes {
		fmt.Fprintf(&outlines[b.colour], "M%g %.4fH%gV%.4fH%gZ", b.left, 1-b.bottom, b.right, 1-b.top, b.left)
	}
	paths := ""
	for i := range outlines {
		paths += fmt.Sprintf(`<path class="series-%d" d="%s"/>`, i, outlines[i].String())
	}
	c.part(".plot").SetInnerHTML(fmt.Sprintf(`<svg viewBox="0 0 %d 1" preserveAspectRatio="none"><rect width="1" height="1"/>%s</svg>`, steps, paths))
	c.part(".plot").SetAttribute("aria-label", summary)
	fill(c.part(".summary"), summary)
	fill(c.part(".scale"), scale)
	c.steps = steps
	c.slider.SetMax(fmt.Sprint(steps - 1))
	show(c.id, true)
}

func (c *chart) pick(step int) {
	step = max(0, min(step, c.steps-1))
	description := fmt.Sprintf("Step %d of %d: %s", step+1, c.steps, c.describe(step))
	c.slider.SetValue(fmt.Sprint(step))
	c.slider.SetAttribute("aria-valuetext", description)
	c.part("rect").SetAttribute("x", fmt.Sprint(step))
	fill(c.part(".readout"), description)
}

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

// showProfile draws each step's time. The slowest operators have a colour each, and the rest share the last.
func (c *chart) showProfile(steps []js.Value) {
	if len(steps) == 0 {
		return
	}
	times, byOperator, total := make([]float64, len(steps)), map[string]float64{}, 0.0
	for i, step := range steps {
		times[i] = number(step, "milliseconds")
		byOperator[text(step, "operator")] += times[i]
		total += times[i]
	}
	slowest := slices.SortedFunc(maps.Keys(byOperator), func(a, b string) int {
		return cmp.Or(cmp.Compare(byOperator[b], byOperator[a]), cmp.Compare(a, b))
	})
	slowest = slowest[:min(len(slowest), colours-1)]
	var legend []any
	for i, operator := range slowest {
		legend = append(legend, element("li", fmt.Sprint("series-", i), operator+" ", element("b", "", formatTime(byOperator[operator]))))
	}
	if len(byOperator) > len(slowest) {
		legend = append(legend, element("li", fmt.Sprint("series-", colours-1), "Others"))
	}
	fill(c.part(".legend"), legend...)

	longest := slices.Max(times)
	boxes := make([]box, len(steps))
	for i, step := range steps {
		colour := slices.Index(slowest, text(step, "operator"))
		if colour < 0 {
			colour = colours - 1
		}
		boxes[i] = box{float64(i) + 0.125, float64(i) + 0.875, 0, times[i] / max(longest, 1e-9), colour}
	}
	c.describe = func(i int) string {
		return fmt.Sprintf("%s gives %s in %s", formatNode(steps[i]), formatShape(steps[i].Get("dims")), formatTime(times[i]))
	}
	c.draw(len(steps), boxes, formatTime(longest), fmt.Sprintf("%s in %s on the CPU. Fused nodes are one step.", formatCount(len(steps), "step"), formatTime(total)))
	c.pick(slices.Index(times, longest))
}
