//go:build wasm

package main

import (
	"fmt"
	"strconv"
)

type object = map[string]any

// appendJSON covers the values that replies hold. encoding/json would add 100 kB to the download.
func appendJSON(text []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		text = append(text, '"')
		for _, b := range []byte(value) {
			if b < ' ' || b == '"' || b == '\\' {
				text = fmt.Appendf(text, `\u%04x`, b)
			} else {
				text = append(text, b)
			}
		}
		return append(text, '"')
	case bool:
		return strconv.AppendBool(text, value)
	case []any:
		text = append(text, '[')
		for i, element := range value {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendJSON(text, element)
		}
		return append(text, ']')
	case object:
		separator := byte('{')
		for key, element := range value {
			text, separator = appendJSON(append(appendJSON(append(text, separator), key), ':'), element), ','
		}
		return append(text, '}')
	default:
		return strconv.AppendInt(text, int64(value.(int)), 10)
	}
}

func list[T any](items []T, convert func(T) any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func same[T any](value T) any { return value }
