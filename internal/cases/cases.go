// Package cases runs test cases in ONNX's backend-test layout. Only tests import it.
package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Each runs check on every case in the folder that an environment variable names.
// `npm test` sets ORTOLAN_NODE_CASES, ORTOLAN_VALIDATION_CASES and ORTOLAN_FIELD_CASES.
func Each(t *testing.T, variable string, check func(t *testing.T, folder string)) {
	t.Helper()
	models, _ := filepath.Glob(filepath.Join(os.Getenv(variable), "*", "model.onnx"))
	if len(models) == 0 && os.Getenv("CI") != "" {
		t.Fatalf("%s names no test cases", variable)
	}
	if len(models) == 0 {
		t.Skipf("%s names no test cases", variable)
	}
	for _, model := range models {
		folder := filepath.Dir(model)
		t.Run(filepath.Base(folder), func(t *testing.T) { check(t, folder) })
	}
}

// Mismatch is the error for a run that gave the wrong answer.
type Mismatch struct{ error }

// Run loads a case, runs each of its data sets twice, and compares the outputs. The session is nil if it did not load.
func Run(folder string, options core.Options) (session *core.Session, err error) {
	defer fault.Catch(&err)
	if session, err = core.Open(filepath.Join(folder, "model.onnx"), options); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !strings.HasPrefix(entry.Name(), "test_data_set_") })
	if err == nil && len(entries) == 0 {
		err = Mismatch{errors.New("the model loaded, and the case has no data set")}
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = runDataSet(session, folder, entries[i].Name())
	}
	return session, err
}

func runDataSet(session *core.Session, folder, dataSet string) error {
	read := func(kind string, index int, info core.ValueInfo) (core.Tensor, bool) {
		data, err := os.ReadFile(filepath.Join(folder, dataSet, fmt.Sprintf("%s_%d.pb", kind, index)))
		if err != nil {
			return core.Tensor{}, false
		}
		return Decode(data, &info), true
	}
	feeds := map[string]core.Tensor{}
	for i, info := range session.Inputs() {
		feeds[info.Name], _ = read("input", i, info)
	}
	runs := 2
	if strings.Contains(filepath.Base(folder), "training_dropout") {
		runs = 1 // A seed decides the first mask, and each run draws another.
	}
	for range runs {
		outputs, err := session.Run(feeds)
		if err != nil {
			return err
		}
		for i, info := range session.Outputs() {
			want, ok := read("output", i, info)
			if !ok {
				return Mismatch{errors.New("the model ran, and the case has no expected output")}
			}
			if err := Compare(outputs[info.Name], want, relativeTolerance(want.Type), 1e-6); err != nil {
				return Mismatch{fmt.Errorf("output %q: %w", info.Name, err)}
			}
		}
	}
	return nil
}

// relativeTolerance is ONNX's own, or two units in the last place of a 16-bit type.
func relativeTolerance(t tensor.Type) float64 {
	switch t {
	case tensor.Float16:
		return 0x1p-9
	case tensor.BFloat16:
		return 0x1p-6
	default:
		return 1e-3
	}
}

// Expect runs a case that has a case.json, and checks that it is accepted or rejected as that says.
func Expect(t *testing.T, folder string, options core.Options) {
	t.Helper()
	var expected struct {
		Expect   string
		Mentions []string
	}
	data, err := os.ReadFile(filepath.Join(folder, "case.json"))
	if err = errors.Join(err, json.Unmarshal(data, &expected)); err != nil {
		t.Fatal(err)
	}
	_, err = Run(folder, options)
	if expected.Expect == "accept" {
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	var refusal *fault.Error
	if !errors.As(err, &refusal) || refusal.Code == fault.Internal {
		t.Fatalf("got %v, want a refusal", err)
	}
	if text := strings.ToLower(err.Error()); !slices.ContainsFunc(expected.Mentions, func(word string) bool { return strings.Contains(text, word) }) {
		t.Fatalf("%q mentions none of %q", err, expected.Mentions)
	}
}

// Node runs a case of ONNX's node set. It must pass, or be in known-failures.json and then must not.
func Node(t *testing.T, folder string, options core.Options) *core.Session {
	t.Helper()
	session, err := Run(folder, options)
	var refusal *fault.Error
	unsupported := errors.As(err, &refusal) && refusal.Code == fault.Unsupported
	if reason, known := KnownFailure(filepath.Base(folder)); known {
		if _, differs := errors.AsType[Mismatch](err); !differs && !unsupported {
			t.Fatalf("got %v from a case that is listed as a known failure", err)
		}
		t.Skip(reason)
	}
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// Windowed reports whether a node case tests a pooling, padding or convolution operator.
func Windowed(folder string) bool {
	name := filepath.Base(folder)
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	// These three only have "pad" in the name of an option.
	return mentions("pool", "pad", "conv") && !mentions("attention", "gridsample", "col2im")
}
