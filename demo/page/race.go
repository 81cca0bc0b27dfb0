//go:build js

package main

import (
	"fmt"
	"strings"
	"syscall/js"
)

// tolerance is the share of an output's greatest value by which providers may differ and still agree.
const tolerance = 1e-3

// showRace sets a trial on the CPU beside one on WebGPU, which is undefined until it has ended.
func showRace(cpu, gpu js.Value) {
	trials, reason := []js.Value{cpu}, ""
	var verdicts []any
	if gpu.Truthy() {
		if usesGPU(gpu.Get("placement")) {
			trials = append(trials, gpu)
			reason = formatAdapter(gpu.Get("adapter")) + formatLeftovers(gpu.Get("placement"))
			for _, output := range items(gpu.Get("differences").Call("slice", 0, maxListed)) {
				verdicts = append(verdicts, element("li", "", formatAgreement(output)))
			}
		} else {
			reason = "WebGPU fell back to the CPU, so there is nothing to compare. " + formatReason(gpu.Get("placement"))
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
	// A float that is all but whole may be rounded to either of two bytes.
	if difference <= tolerance*magnitude || difference == 1 && magnitude > 1 && output.Get("bytes").Bool() {
		verdict = "agrees to within"
	}
	return fmt.Sprintf("“%s” %s %.2g, in values of up to %.3g. Identical elements: %s of %s.",
		name, verdict, difference, magnitude, formatInteger(output.Get("identical").Int()), formatInteger(output.Get("size").Int()))
}

func formatAdapter(info js.Value) string {
	name := strings.TrimSpace(text(info, "vendor") + " " + text(info, "architecture"))
	switch {
	case info.Get("isFallbackAdapter").Truthy():
		return "This browser has no GPU to offer. It imitates one on the CPU, which is slow."
	case name == "":
		return "The browser does not name its GPU."
	}
	return "The browser calls its GPU “" + name + "”."
}
