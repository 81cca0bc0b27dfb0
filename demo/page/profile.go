//go:build js

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"syscall/js"
)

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
