//go:build js

package main

import (
	"fmt"
	"strings"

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
