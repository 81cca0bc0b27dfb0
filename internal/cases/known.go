package cases

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"sync"
)

// knownFailures maps a regular expression for the names of node cases to the reason why they fail. The JavaScript tests read it too.
//
//go:embed known-failures.json
var knownFailures []byte

var reasons = sync.OnceValue(func() map[*regexp.Regexp]string {
	var written map[string]string
	if err := json.Unmarshal(knownFailures, &written); err != nil {
		panic(err)
	}
	compiled := map[*regexp.Regexp]string{}
	for pattern, reason := range written {
		compiled[regexp.MustCompile(pattern)] = reason
	}
	return compiled
})

// KnownFailure gives the reason why a node case is expected to fail.
func KnownFailure(name string) (reason string, known bool) {
	for pattern, reason := range reasons() {
		if pattern.MatchString(name) {
			return reason, true
		}
	}
	return "", false
}
