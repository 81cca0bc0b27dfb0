package plan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func soundByPairs(requests []Request, regions []Region, size int) bool {
	for i, a := range regions {
		if a.Offset+a.Capacity > size {
			return false
		}
		for k, b := range regions[:i] {
			inPlace := slices.Contains(requests[i].Overwrites, k) && requests[k].Last == requests[i].First && a.Offset == b.Offset && a.Capacity == b.Capacity
			if requests[k].Last >= requests[i].First && max(a.Offset, b.Offset) < min(a.Offset+a.Capacity, b.Offset+b.Capacity) && !inPlace {
				return false
			}
		}
	}
	return true
}

func TestVerifyAgreesWithComparingAllPairs(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		requests := make([]Request, 20)
		for step := range requests {
			requests[step] = Request{Type: tensor.Uint8, Shape: []int{100 * random.IntN(4)}, First: step, Last: step + random.IntN(4)}
			if step > 0 {
				requests[step].Overwrites = []int{step - 1}
			}
		}
		regions, size := Plan(requests)
		Verify(requests, regions, size)
		regions[random.IntN(len(regions))].Offset = tensor.Alignment * random.IntN(size/tensor.Alignment+1)
		sound := soundByPairs(requests, regions, size)
		if err := fault.Try(func() { Verify(requests, regions, size) }); sound != (err == nil) {
			t.Fatalf("seed %d: got %v for a plan whose soundness is %v", seed, err, sound)
		}
		verdicts[sound]++
	}
	if min(verdicts[true], verdicts[false]) < 100 {
		t.Errorf("the plans are too alike: %v", verdicts)
	}
}
