//go:build js

package main

import (
	"strings"
	"syscall/js"
	"unicode"

	"honnef.co/go/js/dom/v2"
)

var document = dom.GetWindow().Document()

func byID(id string) dom.Element { return document.GetElementByID(id) }

// element makes an element. A string among the children becomes a text node, so nothing is ever parsed as markup.
func element(tag, class string, children ...any) dom.Element {
	e := document.CreateElement(tag)
	if class != "" {
		e.SetAttribute("class", class)
	}
	fill(e, children...)
	return e
}

// fill replaces an element's children with strings and elements.
func fill(parent dom.Element, children ...any) {
	nodes := make([]any, len(children))
	for i, child := range children {
		switch child := child.(type) {
		case string:
			nodes[i] = strings.Map(disarm, child)
		case dom.Element:
			nodes[i] = child.Underlying()
		}
	}
	parent.Underlying().Call("replaceChildren", nodes...)
}

// disarm replaces the characters by which a name could hide itself, or reverse the text after it.
func disarm(c rune) rune {
	if unicode.IsControl(c) && !unicode.IsSpace(c) || unicode.Is(unicode.Bidi_Control, c) {
		return unicode.ReplacementChar
	}
	return c
}

func row(cells ...any) dom.Element {
	for i, cell := range cells {
		cells[i] = element("td", "", cell)
	}
	return element("tr", "", cells...)
}

// bar is filled to a share between 0 and 1.
func bar(share float64) dom.Element {
	e := element("span", "bar")
	e.Underlying().Get("style").Call("setProperty", "--share", share)
	return e
}

func say(id, text string) { fill(byID(id), text) }

// complain shows an error, or clears it for nil.
func complain(id string, err error) {
	if err == nil {
		say(id, "")
	} else {
		say(id, err.Error())
	}
}

func show(id string, visible bool) { byID(id).Underlying().Set("hidden", !visible) }

func reveal(id string) { byID(id).Underlying().Call("scrollIntoView") }

// on handles an event in a goroutine, which may wait. A form is never submitted.
func on(target dom.Element, kind string, handle func()) {
	target.AddEventListener(kind, false, func(event dom.Event) {
		if kind == "submit" {
			event.PreventDefault()
		}
		go handle()
	})
}

// onFiles handles the choices in a file input, which takes the same file twice too.
func onFiles(id string, take func(files []js.Value)) {
	input := byID(id).(*dom.HTMLInputElement)
	on(input, "change", func() {
		files := items(input.Get("files"))
		input.SetValue("")
		if len(files) > 0 {
			take(files)
		}
	})
}

// chosen is the value of a group of radio buttons.
func chosen(name string) string {
	return document.QuerySelector("input[name=" + name + "]:checked").(*dom.HTMLInputElement).Value()
}
