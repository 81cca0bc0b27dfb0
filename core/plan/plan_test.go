package plan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func TestLiveBuffersNeverOverlap(t *testing.T) {
	types := []tensor.Type{tensor.Uint4, tensor.Uint8, tensor.Int2, tensor.Float32}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var requests []Request
		for step := range 40 {
			request := Request{Type: types[random.IntN(4)], Shape: []int{[]int{0, 1, 1023, 1024}[random.IntN(4)]}, First: step, Last: step + random.IntN(6)}
			if step > 0 {
				request.Overwrites = []int{random.IntN(step), step - 1}
			}
			requests = append(requests, request)
		}
		regions, size := Plan(requests)
		for i, a := range requests {
			start, end := regions[i].Bind(a.Type, a.Shape)
			if end > size || start%tensor.Alignment != 0 {
				t.Fatalf("seed %d: buffer %d lies at %d to %d of %d bytes", seed, i, start, end, size)
			}
			for k, b := range requests[:i] {
				otherStart, otherEnd := regions[k].Bind(b.Type, b.Shape)
				inPlace := slices.Contains(a.Overwrites, k) && b.Last == a.First && start == otherStart && end == otherEnd
				if b.Last >= a.First && max(start, otherStart) < min(end, otherEnd) && !inPlace {
					t.Fatalf("seed %d: buffers %d and %d are live together and overlap", seed, k, i)
				}
			}
		}
	}
}

func TestChainReusesMemory(t *testing.T) {
	var requests []Request
	for step := range 100 {
		requests = append(requests, Request{Type: tensor.Uint8, Shape: []int{1024}, First: step, Last: step + 1})
	}
	if _, size := Plan(requests); size != 2048 {
		t.Errorf("the arena has %d bytes, want 2048", size)
	}
}

func TestBindChecksCapacity(t *testing.T) {
	regions, _ := Plan([]Request{{Type: tensor.Uint4, Shape: []int{1023}}})
	err := fault.Try(func() { regions[0].Bind(tensor.Uint8, []int{1023}) })
	for _, words := range []string{"uint8[1023] needs 1023 bytes", "uint4[1023], holds 512"} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}
