//go:build js

package main

import (
	"strings"

	"honnef.co/go/js/dom/v2"
)

// startBrokenModels has each card load the model that it links to, and show the error.
func startBrokenModels(inspector *inspector) {
	r := &runner{}
	for _, card := range document.QuerySelectorAll("#broken article") {
		model, verdict := card.QuerySelector("a").GetAttribute("href"), card.QuerySelector("output")
		on(card.QuerySelector(".try"), "click", func() {
			fill(verdict, "Loading…")
			_, err := r.call("trial", model, map[string]any{}, "wasm")
			if err == nil {
				fill(verdict, "It ran without an error.")
				return
			}
			code, message, _ := strings.Cut(err.Error(), ": ")
			fill(verdict, element("strong", "", code), " "+message)
		})
		on(card.QuerySelector(".inspect"), "click", func() {
			reveal("inspect")
			byID("model-file").(dom.HTMLElement).Focus()
			inspector.openURL(model, nil)
		})
	}
}
