package core_test

import (
	"bytes"
	"errors"
	"runtime/metrics"
	"testing"
	"time"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/random"
)

const fuzzMemory = 4 << 20

var fuzzOptions = core.Options{Limits: core.Limits{MemoryBytes: fuzzMemory, Time: 100 * time.Millisecond}}

func lowerRoom(tb testing.TB) {
	before := tensor.Room
	tensor.Room = fuzzMemory
	tb.Cleanup(func() { tensor.Room = before })
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// behaves fails the test unless work ends soon, in a result or a clear refusal, and allocates little.
func behaves(t *testing.T, subject any, work func() error) {
	t.Helper()
	done, before := make(chan error, 1), allocated()
	go func() { done <- work() }()
	select {
	case err := <-done:
		if failure, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || failure.Code == fault.Internal) {
			t.Fatalf("%v\n%v", err, subject)
		}
	case <-time.After(time.Minute):
		t.Fatalf("it hangs\n%v", subject)
	}
	if size := allocated() - before; size > 100*fuzzMemory {
		t.Fatalf("it allocated %d bytes\n%v", size, subject)
	}
}

// FuzzFile takes any bytes through decoding, validation and a run on zeros.
func FuzzFile(f *testing.F) {
	lowerRoom(f)
	for _, trial := range random.Valid(1, fuzzOptions) {
		f.Add([]byte(trial.File))
	}
	f.Add([]byte(withFunction(unary(func(g *graph, x string) string { g.Add(callOf("f", nil, x, "z")); return "z" }).Model(opset), "f", callOf("f", nil, "x", "y"))))
	f.Fuzz(func(t *testing.T, file []byte) {
		behaves(t, "in the file", func() (err error) {
			defer fault.Catch(&err)
			session, err := core.Load(bytes.NewReader(file), fuzzOptions)
			if err != nil {
				return err
			}
			inputs := feeds{}
			for _, info := range session.Inputs() {
				var shape []int
				for _, dimension := range info.Shape {
					shape = append(shape, max(dimension.Size, -2*min(dimension.Size, 0)))
				}
				if info.Type.Valid() {
					inputs[info.Name] = tensor.New(info.Type, shape...)
				}
			}
			_, err = session.Run(inputs)
			return err
		})
	})
}

// FuzzOperators validates, plans and runs structured graphs, which start with each operator of the registry.
func FuzzOperators(f *testing.F) {
	lowerRoom(f)
	for operator := range random.Operators {
		f.Add(uint16(operator), uint64(operator), uint8(60), []byte{0})
	}
	f.Fuzz(func(t *testing.T, operator uint16, seed uint64, trials uint8, choices []byte) {
		schema := random.Operators[int(operator)%len(random.Operators)]
		random.Steered(seed, choices).Explore(schema, int(trials), func(trial random.Trial) (outputs feeds, err error) {
			behaves(t, trial, func() error { outputs, err = trial.Run(fuzzOptions); return err })
			return outputs, err
		})
	})
}

// An operator that FuzzOperators never gets past validation is hardly fuzzed at all.
func TestFuzzingReachesEveryOperator(t *testing.T) {
	lowerRoom(t)
	for _, schema := range random.Operators {
		reached := false
		for seed := uint64(0); seed < 100 && !reached; seed++ {
			random.Steered(seed, nil).Explore(schema, 60, func(trial random.Trial) (outputs feeds, err error) {
				if !reached {
					outputs, err = trial.Run(fuzzOptions)
					reached = err == nil
				}
				return outputs, err
			})
		}
		if !reached {
			t.Errorf("no valid graph has %s %s; give it an example in package random", schema.Domain, schema.Name)
		}
	}
}
