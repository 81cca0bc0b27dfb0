//go:build js

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall/js"
)

func formatTime(milliseconds float64) string {
	switch {
	case milliseconds < 0.1:
		return fmt.Sprintf("%.0f µs", 1000*milliseconds)
	case milliseconds < 1:
		return fmt.Sprintf("%.2f ms", milliseconds)
	case milliseconds < 100:
		return fmt.Sprintf("%.1f ms", milliseconds)
	case milliseconds < 1000:
		return fmt.Sprintf("%.0f ms", milliseconds)
	}
	return fmt.Sprintf("%.1f s", milliseconds/1000)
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

func formatInteger(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", formatInteger(n/1000), n%1000)
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return formatInteger(n) + " " + noun + "s"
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

// formatReason says why a session ran where it did.
func formatReason(placement js.Value) string {
	reason := strings.ReplaceAll(text(placement, "reason"), "webgpu", "WebGPU")
	return strings.ToUpper(reason[:1]) + reason[1:] + "." + formatLeftovers(placement)
}

// formatLeftovers gives sentences to append, if a run on the GPU left steps to the CPU.
func formatLeftovers(placement js.Value) string {
	steps := slices.DeleteFunc(items(placement.Get("steps")), func(step js.Value) bool { return text(step, "reason") == "" })
	if !usesGPU(placement) || len(steps) == 0 {
		return ""
	}
	return fmt.Sprintf(" %s stayed on the CPU. For %s, %s.", formatCount(len(steps), "step"), formatNode(steps[0]), text(steps[0], "reason"))
}
