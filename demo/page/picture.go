//go:build js

package main

import (
	"errors"
	"fmt"
	"math"
	"syscall/js"
	"time"

	"honnef.co/go/js/dom/v2"
)

const (
	// The built-in models take whole tiles, and more of them than their border has.
	tile, minTiles, maxTiles = 10, 7, 64
	// timedRuns is the number of runs that the latency is the median of.
	timedRuns = 15
	// patience ends the runs on a still picture early, where the provider is slow.
	patience = 2 * time.Second
)

// picture runs the built-in model on a still image or on the camera.
type picture struct {
	runner        runner
	changed       signal
	input, output *dom.HTMLCanvasElement
	video         dom.Element
	// stream is the camera's, while it is on.
	stream js.Value
}

func startPicture() *picture {
	p := &picture{
		changed: newSignal(),
		input:   byID("input").(*dom.HTMLCanvasElement),
		output:  byID("output").(*dom.HTMLCanvasElement),
		video:   byID("video"),
	}
	p.input.Call("getContext", "2d", map[string]any{"willReadFrequently": true})
	on(byID("settings"), "change", p.changed.raise)
	on(byID("camera"), "click", p.toggleCamera)
	byID("save").AddEventListener("click", false, func(event dom.Event) {
		event.Target().SetAttribute("href", p.output.Call("toDataURL").String())
	})
	onFiles("image-file", func(files []js.Value) { p.open(files[0]) })
	go func() {
		complain("picture-error", p.loadBird())
		for range p.changed {
			complain("picture-error", nil)
			if err := p.paint(); err != nil {
				say("latency-note", "")
				complain("picture-error", err)
			}
		}
	}()
	return p
}

func chosenModel() string {
	return "models/ink-" + chosen("padding") + "-" + chosen("pooling") + ".onnx"
}

// open decodes a file to a bitmap. As an <img>, an SVG file could taint the canvas, which could then never be read.
func (p *picture) open(file js.Value) {
	bitmap, err := await(js.Global().Call("createImageBitmap", file))
	if err != nil {
		say("picture-error", "This browser cannot read "+text(file, "name")+" as an image. Try a JPEG or a PNG.")
		return
	}
	defer bitmap.Call("close")
	p.setStill(bitmap)
}

func (p *picture) loadBird() error {
	image := document.CreateElement("img")
	image.SetAttribute("src", "bird.svg")
	_, err := await(image.Underlying().Call("decode"))
	if err == nil {
		p.setStill(image.Underlying())
	}
	return err
}

func (p *picture) setStill(image js.Value) {
	p.stopCamera()
	p.draw(image, number(image, "width"), number(image, "height"))
	p.changed.raise()
}

// draw scales a source into the input canvas, over white.
func (p *picture) draw(source js.Value, width, height float64) {
	scale := maxTiles / max(width, height, 1)
	fit := func(extent float64) float64 { return tile * max(minTiles, math.Round(extent*scale)) }
	width, height = fit(width), fit(height)
	p.input.SetWidth(int(width))
	p.input.SetHeight(int(height))
	context := p.input.GetContext2d()
	context.SetFillStyle("white")
	context.FillRect(0, 0, width, height)
	context.Call("drawImage", source, 0, 0, width, height)
}

// paint runs the model until its latency is known, or for as long as the camera is on, unless something changes.
func (p *picture) paint() error {
	model, providers := chosenModel(), []any{}
	if provider := chosen("provider"); provider != "auto" {
		providers = append(providers, provider)
	}
	p.output.SetAttribute("aria-busy", "true")
	defer p.output.SetAttribute("aria-busy", "false")
	say("latency-note", "running…")
	var times []float64
	start := time.Now()
	for !p.changed.raised() && (p.stream.Truthy() || len(times) < timedRuns && time.Since(start) < patience) {
		if p.stream.Truthy() {
			nextFrame()
			p.drawCamera()
		}
		width, height := p.input.Width(), p.input.Height()
		result, err := p.runner.call("paint", model, providers, p.input.GetContext2d().GetImageData(0, 0, width, height).Value)
		if err != nil {
			return err
		}
		pixels, placement := &dom.ImageData{Value: result.Get("pixels")}, result.Get("placement")
		p.output.SetWidth(pixels.Width())
		p.output.SetHeight(pixels.Height())
		p.output.GetContext2d().PutImageData(pixels, 0, 0)

		times = append(times[max(0, len(times)+1-timedRuns):], number(result, "milliseconds"))
		say("latency", formatTime(median(times)))
		say("latency-note", fmt.Sprintf("%d × %d, median of %s", pixels.Width(), pixels.Height(), formatCount(len(times), "run")))
		say("provider", formatProvider(placement))
		say("reason", formatReason(placement))
	}
	return nil
}

// nextFrame waits until the page is next drawn, which a hidden one never is.
func nextFrame() {
	drawn := newSignal()
	dom.GetWindow().RequestAnimationFrame(func(time.Duration) { drawn.raise() })
	<-drawn
}

func (p *picture) drawCamera() {
	if video := p.video.Underlying(); p.stream.Truthy() && number(video, "videoWidth") > 0 {
		p.draw(video, number(video, "videoWidth"), number(video, "videoHeight"))
	}
}

func (p *picture) toggleCamera() {
	if p.stream.Truthy() {
		p.stopCamera()
	} else if err := p.startCamera(); err != nil {
		say("picture-error", "The camera did not start: "+err.Error())
	}
}

func (p *picture) startCamera() error {
	devices := js.Global().Get("navigator").Get("mediaDevices")
	if !devices.Truthy() {
		return errors.New("it needs HTTPS or localhost")
	}
	stream, err := await(devices.Call("getUserMedia", map[string]any{"video": true}))
	if err != nil {
		return err
	}
	// A second press may have opened a stream while this one waited for permission.
	p.stopCamera()
	p.stream = stream
	p.video.Underlying().Set("srcObject", stream)
	say("camera", "Stop the camera")
	p.changed.raise()
	_, err = await(p.video.Underlying().Call("play"))
	return err
}

// stopCamera leaves the last frame as the picture.
func (p *picture) stopCamera() {
	if !p.stream.Truthy() {
		return
	}
	for _, track := range items(p.stream.Call("getTracks")) {
		track.Call("stop")
	}
	p.stream = js.Undefined()
	say("camera", "Use the camera")
}
