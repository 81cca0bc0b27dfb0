package cases

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"sync"
)

// knownFailures maps a regular expression for the names of node cases to the reason why they fail. scripts/conformance reads it too.
// In place of a reason, {"reason": ..., "only": [...]} limits an entry to the providers that it names: "go",
// "javascript" for all the others, or any name in scripts/conformance/providers.ts.
//
//go:embed known-failures.json
var knownFailures []byte

var reasons = sync.OnceValue(func() map[*regexp.Regexp]string {
	var written map[string]json.RawMessage
	if err := json.Unmarshal(knownFailures, &written); err != nil {
		panic(err)
	}
	compiled := map[*regexp.Regexp]string{}
	for pattern, text := range written {
		var entry struct {
			Reason string
			Only   []string
		}
		if json.Unmarshal(text, &entry) != nil && json.Unmarshal(text, &entry.Reason) != nil || entry.Reason == "" {
			panic("the known failure " + pattern + " has no reason")
		}
		if entry.Only == nil || slices.Contains(entry.Only, "go") {
			compiled[regexp.MustCompile(pattern)] = entry.Reason
		}
	}
	return compiled
})

// KnownFailure gives the reason why a node case is expected to fail in Go.
func KnownFailure(name string) (reason string, known bool) {
	for pattern, reason := range reasons() {
		if pattern.MatchString(name) {
			return reason, true
		}
	}
	return "", false
}
