//go:build js

package main

import (
	"fmt"
	"syscall/js"
)

// tolerance is the share of an output's greatest value by which providers may differ and still agree.
const tolerance = 1e-3

// showRace sets a trial on the CPU beside one on WebGPU, which is undefined until it has ended.
func showRace(cpu, gpu js.Value) {
	trials, reason := []js.Value{cpu}, ""
	var verdicts []any
	if gpu.Truthy() {
		reason = formatReason(gpu.Get("placement"))
		if usesGPU(gpu.Get("placement")) {
			trials = append(trials, gpu)
			for _, output := range items(gpu.Get("differences").Call("slice", 0, maxListed)) {
				verdicts = append(verdicts, element("li", "", formatAgreement(output)))
			}
		} else {
			reason = "WebGPU fell back to the CPU, so there is nothing to compare. " + reason
		}
	}
	slowest := 1e-9
	for _, trial := range trials {
		slowest = max(slowest, medianTime(trial))
	}
	var rows []any
	for _, trial := range trials {
		typical := medianTime(trial)
		rows = append(rows, row(formatProvider(trial.Get("placement")), formatTime(number(trial, "first")), formatTime(typical), bar(typical/slowest)))
	}
	fill(byID("times"), rows...)
	fill(byID("agreement"), verdicts...)
	say("race-note", reason)
	show("race", true)
}

func medianTime(trial js.Value) float64 {
	var times []float64
	for _, time := range items(trial.Get("times")) {
		times = append(times, time.Float())
	}
	return median(times)
}

func formatAgreement(output js.Value) string {
	name, difference, magnitude := text(output, "name"), number(output, "difference"), number(output, "magnitude")
	if difference == 0 {
		return fmt.Sprintf("“%s” agrees exactly.", name)
	}
	verdict := "differs by up to"
	if difference <= tolerance*magnitude {
		verdict = "agrees to within"
	}
	return fmt.Sprintf("“%s” %s %.2g, in values of up to %.3g. Of its %.0f elements, %.0f are identical.",
		name, verdict, difference, magnitude, number(output, "size"), number(output, "identical"))
}
