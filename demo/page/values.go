//go:build js

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall/js"
)

// items lists an array, or anything like one.
func items(list js.Value) []js.Value {
	values := make([]js.Value, list.Length())
	for i := range values {
		values[i] = list.Index(i)
	}
	return values
}

// text is a field's string, or "" if it is absent.
func text(object js.Value, field string) string {
	if value := object.Get(field); value.Truthy() {
		return value.String()
	}
	return ""
}

func number(object js.Value, field string) float64 { return object.Get(field).Float() }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func formatTime(milliseconds float64) string {
	switch {
	case milliseconds < 1:
		return fmt.Sprintf("%.2f ms", milliseconds)
	case milliseconds < 100:
		return fmt.Sprintf("%.1f ms", milliseconds)
	}
	return fmt.Sprintf("%.0f ms", milliseconds)
}

func formatBytes(bytes float64) string {
	switch {
	case bytes < 1e3:
		return fmt.Sprintf("%.0f B", bytes)
	case bytes < 1e6:
		return fmt.Sprintf("%.1f kB", bytes/1e3)
	}
	return fmt.Sprintf("%.1f MB", bytes/1e6)
}

func formatShape(dims js.Value) string {
	var extents []string
	for _, extent := range items(dims) {
		name := js.Global().Call("String", extent).String()
		if name == "" {
			name = "?"
		}
		extents = append(extents, name)
	}
	return "[" + strings.Join(extents, ", ") + "]"
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// formatNode takes anything with a node and an operator.
func formatNode(origin js.Value) string {
	if name := text(origin, "node"); name != "" {
		return text(origin, "operator") + " “" + name + "”"
	}
	return text(origin, "operator")
}

func usesGPU(placement js.Value) bool { return text(placement, "provider") == "webgpu" }

func formatProvider(placement js.Value) string {
	if usesGPU(placement) {
		return "WebGPU"
	}
	provider := "CPU, " + strings.NewReplacer("-", " ", "simd", "SIMD").Replace(text(placement, "kernels"))
	if threads := placement.Get("threads").Int(); threads > 1 {
		provider += ", " + formatCount(threads, "thread")
	}
	return provider
}

// formatReason says why a session ran where it did, and why a step that the GPU was offered is not on it.
func formatReason(placement js.Value) string {
	reason := strings.ReplaceAll(text(placement, "reason"), "webgpu", "WebGPU")
	reason = strings.ToUpper(reason[:1]) + reason[1:] + "."
	if !usesGPU(placement) {
		return reason
	}
	steps := slices.DeleteFunc(items(placement.Get("steps")), func(step js.Value) bool { return text(step, "reason") == "" })
	if len(steps) > 0 {
		reason += fmt.Sprintf(" %s stayed on the CPU. For %s, %s.", formatCount(len(steps), "step"), formatNode(steps[0]), text(steps[0], "reason"))
	}
	return reason
}
