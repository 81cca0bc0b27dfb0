//go:build js

package main

import (
	"fmt"
	"slices"
	"syscall/js"

	"honnef.co/go/js/dom/v2"
)

// maxListed keeps a model with a million problems from freezing the page.
const maxListed = 200

func isError(problem js.Value) bool { return text(problem, "severity") == "error" }

// showInspection shows what inspect() has found, except for the memory plan.
func showInspection(name string, inspection js.Value, typed numbers) {
	list := func(id string, render func(item js.Value) dom.Element) int {
		all := inspection.Get(id)
		var children []any
		for _, item := range items(all.Call("slice", 0, maxListed)) {
			children = append(children, render(item))
		}
		fill(byID(id), children...)
		count := fmt.Sprint(all.Length())
		if all.Length() > maxListed {
			count = fmt.Sprint("the first ", maxListed, " of ", count)
		}
		say(id+"-count", count)
		return all.Length()
	}
	say("model-name", name)
	say("model-sizes", formatBytes(number(inspection, "fileBytes"))+", with "+formatBytes(number(inspection, "weightBytes"))+" of weights")

	show("no-problems", list("problems", renderProblem) == 0)
	unchecked := ""
	if nodes := inspection.Get("unchecked"); nodes.Length() > 0 {
		unchecked = fmt.Sprintf("Only a run can check the shapes of %s, starting with %s.", formatCount(nodes.Length(), "node"), formatNode(nodes.Index(0)))
	}
	say("unchecked", unchecked)

	list("inputs", func(input js.Value) dom.Element { return renderInput(input, inspection.Get("shapes"), typed) })
	show("rerun", document.QuerySelector("#inputs input") != nil)
	show("assumed", inspection.Get("assumed").Bool())
	list("outputs", func(output js.Value) dom.Element { return row(text(output, "name"), formatType(output)) })
	list("operators", func(operator js.Value) dom.Element {
		chip := element("li", "", text(operator, "name")+" ", element("b", "", fmt.Sprint("×", operator.Get("count").Int())))
		chip.SetAttribute("title", fmt.Sprint("opset ", operator.Get("opset").Int()))
		return chip
	})
	show("report", true)
}

func renderProblem(problem js.Value) dom.Element {
	heading := []any{element("strong", "", text(problem, "code")), " " + text(problem, "severity")}
	if text(problem, "operator") != "" {
		heading = append(heading, fmt.Sprintf(" at %s, opset %.0f", formatNode(problem), number(problem, "opset")))
	}
	return element("li", text(problem, "severity"), element("div", "", heading...), text(problem, "message"))
}

// renderInput has a field for the shape to run with, or if the model fixes that at one number, for the number.
func renderInput(input, checkedShapes js.Value, typed numbers) dom.Element {
	name := text(input, "name")
	if !input.Get("isTensor").Bool() {
		return row(name, formatType(input), "")
	}
	checked := ""
	if js.Global().Get("Object").Call("hasOwn", checkedShapes, name).Bool() {
		checked = formatShape(checkedShapes.Get(name))
	}
	isOpen := func(extent js.Value) bool { return extent.Type() == js.TypeString }
	if checked == "" || slices.ContainsFunc(items(input.Get("shape")), isOpen) || checked != formatShape(input.Get("shape")) {
		return row(name, formatType(input), field("shape", name, checked))
	}
	if (checked == "[]" || checked == "[1]") && slices.Contains([]string{"float32", "float64", "int32", "int64", "bool"}, text(input, "type")) {
		value := ""
		if n, found := typed[name]; found {
			value = fmt.Sprint(n)
		}
		return row(name, formatType(input), field("value", name, value))
	}
	return row(name, formatType(input), "")
}

// field takes an input's "shape" or "value", for typedInputs to read.
func field(kind, input, content string) dom.Element {
	e := element("input", kind)
	e.SetAttribute("data-input", input)
	e.SetAttribute("aria-label", "The "+kind+" of "+input)
	e.SetAttribute("placeholder", "Any "+kind)
	e.SetAttribute("value", content)
	return e
}

func formatType(value js.Value) string {
	switch {
	case !value.Get("isTensor").Bool():
		return text(value, "kind") + " of " + formatType(value.Get("item"))
	case value.Get("shape").Length() == 0:
		return text(value, "type")
	}
	return text(value, "type") + " " + formatShape(value.Get("shape"))
}
