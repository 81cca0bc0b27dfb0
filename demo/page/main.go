//go:build js

// Page is the interface of the demo. demo/static has its markup, and demo/runner runs its models.
package main

import (
	"strings"
	"syscall/js"

	"honnef.co/go/js/dom/v2"
)

func main() {
	picture, inspector := startPicture(), startInspector()
	startSearch()
	startBrokenModels(inspector)
	onDrop(func(files []js.Value) {
		if strings.HasPrefix(files[0].Get("type").String(), "image/") {
			reveal("picture")
			picture.open(files[0])
		} else {
			reveal("inspect")
			inspector.open(files)
		}
	})
	select {}
}

// onDrop makes the whole page take files.
func onDrop(take func(files []js.Value)) {
	page := document.DocumentElement()
	listen := func(kind string, handle func(event dom.Event, transfer js.Value)) {
		page.AddEventListener(kind, false, func(event dom.Event) {
			transfer := event.Underlying().Get("dataTransfer")
			if transfer.Get("types").Call("includes", "Files").Bool() {
				event.PreventDefault()
				handle(event, transfer)
			}
		})
	}
	listen("dragover", func(dom.Event, js.Value) { page.Class().Add("dragging") })
	listen("dragleave", func(dom.Event, js.Value) { page.Class().Remove("dragging") })
	listen("drop", func(_ dom.Event, transfer js.Value) {
		page.Class().Remove("dragging")
		if files := items(transfer.Get("files")); len(files) > 0 {
			go take(files)
		}
	})
}
