//go:build js

package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"syscall/js"

	"honnef.co/go/js/dom/v2"
)

const (
	miniLMFolder = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9/"
	miniLM       = miniLMFolder + "onnx/model_quantized.onnx"
	shownMatches = 5
)

// search ranks the visitor's lines by how near their meaning is to a query's.
type search struct {
	runner          runner
	changed         signal
	loaded          bool
	query           *dom.HTMLInputElement
	passages        *dom.HTMLTextAreaElement
	passageMeanings map[string][]float64
}

func startSearch() {
	s := &search{
		runner:          runner{onProgress: showDownload},
		changed:         newSignal(),
		query:           byID("query").(*dom.HTMLInputElement),
		passages:        byID("passages").(*dom.HTMLTextAreaElement),
		passageMeanings: map[string][]float64{},
	}
	on(byID("search-form"), "submit", s.changed.raise)
	on(byID("search-form"), "input", func() {
		if s.loaded {
			s.changed.raise()
		}
	})
	go func() {
		for range s.changed {
			complain("search-error", nil)
			err := s.load()
			if err == nil {
				err = s.rank()
			}
			if err != nil {
				say("search-status", "")
				complain("search-error", err)
			}
		}
	}()
}

func showDownload(progress js.Value) {
	loaded := number(progress, "loaded")
	status := "Downloaded " + formatBytes(loaded)
	if total := progress.Get("total"); total.Truthy() {
		byID("download").(*dom.HTMLProgressElement).SetValue(loaded / total.Float())
		status += " of " + formatBytes(total.Float())
	}
	say("search-status", status)
}

func (s *search) load() error {
	if s.loaded {
		return nil
	}
	byID("download").RemoveAttribute("value")
	show("download", true)
	defer show("download", false)
	say("search-status", "Downloading the tokenizer…")
	if _, err := s.runner.call("loadEncoder", miniLM, miniLMFolder); err != nil {
		return err
	}
	s.loaded = true
	say("search-button", "Search")
	return nil
}

// rank gives up as soon as the text changes, and keeps the meanings that it has found.
func (s *search) rank() error {
	lines := s.lines()
	if strings.TrimSpace(s.query.Value()) == "" || len(lines) == 0 {
		fill(byID("matches"))
		say("search-status", "Type a query, and some lines to search.")
		return nil
	}
	for i, line := range lines {
		if s.changed.raised() {
			return nil
		}
		if s.passageMeanings[line] == nil {
			say("search-status", fmt.Sprintf("Reading line %d of %d…", i+1, len(lines)))
			encoded, err := s.runner.call("encode", line)
			if err != nil {
				return err
			}
			s.passageMeanings[line] = meaningOf(encoded)
		}
	}
	encoded, err := s.runner.call("encode", s.query.Value())
	if err != nil {
		return err
	}
	query, scores := meaningOf(encoded), map[string]float64{}
	for _, line := range lines {
		scores[line] = dot(query, s.passageMeanings[line])
	}
	maps.DeleteFunc(s.passageMeanings, func(line string, _ []float64) bool { _, kept := scores[line]; return !kept })
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })

	var matches []any
	for _, line := range lines[:min(len(lines), shownMatches)] {
		score := element("span", "score", fmt.Sprintf("%.2f", scores[line]))
		matches = append(matches, element("li", "", element("span", "", line), score, bar(max(0, scores[line]))))
	}
	fill(byID("matches"), matches...)
	say("search-status", fmt.Sprintf("The query took %s (%s). Scores are cosine similarities.",
		formatTime(number(encoded, "milliseconds")), formatProvider(encoded.Get("placement"))))
	return nil
}

func (s *search) lines() []string {
	var lines []string
	for line := range strings.Lines(s.passages.Value()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// meaningOf is the mean of the tokens' vectors, scaled to a length of 1.
func meaningOf(encoded js.Value) []float64 {
	bytes := make([]byte, encoded.Get("bytes").Length())
	js.CopyBytesToGo(bytes, encoded.Get("bytes"))
	sum := make([]float64, len(bytes)/4/encoded.Get("tokens").Int())
	for i := range len(bytes) / 4 {
		sum[i%len(sum)] += float64(math.Float32frombits(binary.LittleEndian.Uint32(bytes[4*i:])))
	}
	length := math.Sqrt(dot(sum, sum))
	for i := range sum {
		sum[i] /= length
	}
	return sum
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
