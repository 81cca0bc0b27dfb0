//go:build js

package main

import (
	"slices"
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

// dictionary makes an object without a prototype, which takes any name as a key.
func dictionary[Value any](entries map[string]Value) js.Value {
	object := js.Global().Get("Object").Call("create", nil)
	for name, value := range entries {
		object.Set(name, value)
	}
	return object
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
