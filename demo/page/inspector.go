//go:build js

package main

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall/js"

	"honnef.co/go/js/dom/v2"
)

// inspector checks, plans and runs the visitor's model. Each examination has a worker of its own.
type inspector struct {
	runner        *runner
	name          string
	model         js.Value
	externalData  []any
	plan, profile *chart
}

// shapes has the dimensions of inputs, by name.
type shapes map[string][]any

// numbers has the values of inputs that hold one, by name.
type numbers map[string]float64

func startInspector() *inspector {
	in := &inspector{runner: &runner{}, plan: newChart("plan"), profile: newChart("profile")}
	onFiles("model-file", in.open)
	on(byID("sample-ink"), "click", func() { in.openURL(chosenModel(), shapes{"image": {1, 480, 640, 4}}) })
	on(byID("sample-minilm"), "click", func() {
		sentence := []any{1, 64}
		in.openURL(miniLM, shapes{"input_ids": sentence, "attention_mask": sentence, "token_type_ids": sentence})
	})
	on(byID("shapes"), "submit", func() {
		dims, values, err := typedInputs()
		complain("inspect-error", err)
		if err == nil {
			in.examine(dims, values)
		}
	})
	on(byID("stop"), "click", func() {
		in.runner.stop()
		in.finish("Stopped.", nil)
	})
	return in
}

// open takes a model and its external data files, in any order.
func (in *inspector) open(files []js.Value) {
	isModel := func(file js.Value) bool { return strings.EqualFold(path.Ext(text(file, "name")), ".onnx") }
	model := max(0, slices.IndexFunc(files, isModel))
	in.name, in.model, in.externalData = text(files[model], "name"), files[model], nil
	for _, file := range slices.Delete(files, model, model+1) {
		in.externalData = append(in.externalData, map[string]any{"path": file.Get("name"), "data": file})
	}
	show("report", false)
	in.examine(nil, nil)
}

func (in *inspector) openURL(url string, given shapes) {
	show("report", false)
	r := in.begin("Downloading " + path.Base(url) + "…")
	model, err := download(url)
	switch {
	case r.stopped:
	case err != nil:
		in.finish("", err)
	default:
		in.name, in.model, in.externalData = path.Base(url), model, nil
		in.examine(given, nil)
	}
}

// begin stops the work in progress, and gives the runner of the next.
func (in *inspector) begin(status string) *runner {
	in.runner.stop()
	in.runner = &runner{}
	say("inspect-status", status)
	complain("inspect-error", nil)
	show("stop", true)
	return in.runner
}

func (in *inspector) finish(status string, err error) {
	say("inspect-status", status)
	complain("inspect-error", err)
	show("stop", false)
}

func (in *inspector) examine(dims shapes, values numbers) {
	r := in.begin("Checking " + in.name + "…")
	defer r.stop()
	switch status, err := in.checkAndRun(r, dims, values); {
	case errors.Is(err, errStopped):
	case err != nil:
		in.finish("", err)
	default:
		in.finish(status, nil)
	}
}

func (in *inspector) checkAndRun(r *runner, dims shapes, values numbers) (status string, err error) {
	options := map[string]any{"externalData": in.externalData, "shapes": dictionary(dims), "numbers": dictionary(values)}
	inspection, err := r.call("inspect", in.model, options)
	if err != nil {
		return "", err
	}
	showInspection(in.name, inspection, values)
	in.plan.showPlan(inspection.Get("plan"))
	show("profile", false)
	show("race", false)
	if slices.ContainsFunc(items(inspection.Get("problems")), isError) {
		return "This model has errors, so it was not run.", nil
	}

	options["shapes"] = inspection.Get("shapes")
	say("inspect-status", "Running on the CPU…")
	cpu, err := r.call("trial", in.model, options, "wasm")
	if err != nil {
		if inspection.Get("assumed").Bool() {
			return "", fmt.Errorf("the run on guessed shapes failed. You can type others below.\n%w", err)
		}
		return "", fmt.Errorf("the run on made-up inputs failed: %w", err)
	}
	in.profile.showProfile(items(cpu.Get("profile")))
	showRace(cpu, js.Undefined())

	say("inspect-status", "Running on WebGPU…")
	gpu, err := r.call("trial", in.model, options, "webgpu")
	if err != nil {
		return "", fmt.Errorf("the run on WebGPU failed: %w", err)
	}
	showRace(cpu, gpu)
	return "Checked, and run on made-up inputs.", nil
}

// typedInputs reads the fields that showInspection made. What an empty one stands for is made up.
func typedInputs() (shapes, numbers, error) {
	dims, values := shapes{}, numbers{}
	for _, field := range document.QuerySelectorAll("#inputs input") {
		name, content := field.GetAttribute("data-input"), strings.TrimSpace(field.(*dom.HTMLInputElement).Value())
		if field.Class().Contains("value") && content != "" {
			value, err := strconv.ParseFloat(content, 64)
			if err != nil {
				return nil, nil, fmt.Errorf("the value of “%s” is “%s”; expected a number", name, content)
			}
			values[name] = value
			continue
		}
		for _, word := range strings.FieldsFunc(content, func(c rune) bool { return strings.ContainsRune("[], x×", c) }) {
			extent, err := strconv.ParseUint(word, 10, 53)
			if err != nil {
				return nil, nil, fmt.Errorf("the shape of “%s” has “%s”; expected whole numbers, as in [1, 3, 224, 224]", name, word)
			}
			dims[name] = append(dims[name], extent)
		}
	}
	return dims, values, nil
}
