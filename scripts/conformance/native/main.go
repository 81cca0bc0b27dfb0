// Native runs cases on the portable kernels for the conformance script. It reads a JSON list of their folders, and writes their outcomes.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/internal/cases"
)

// outcome is Outcome in run.ts.
type outcome struct {
	Code    fault.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
}

func main() {
	var folders []string
	if err := json.NewDecoder(os.Stdin).Decode(&folders); err != nil {
		log.Fatal(err)
	}
	outcomes := make([]outcome, len(folders))
	for i, folder := range folders {
		_, err := cases.Run(folder, core.Options{})
		if err != nil {
			outcomes[i].Message = err.Error()
		}
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			outcomes[i].Code = refusal.Code
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(outcomes); err != nil {
		log.Fatal(err)
	}
}
