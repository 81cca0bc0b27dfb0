//go:build wasm

package simd_test

import (
	"errors"
	"testing"
	"time"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

// crowd gives boxes that often overlap, coincide, or are flipped or empty, and a few with any floats.
func crowd(m *random.Model, images, count int) core.Tensor {
	boxes, odd, span := tensor.New(tensor.Float32, images, count, 4), anyFloats(m, 50), random.Pick(m, 3, 12, 1000)
	for i := range boxes.Count() {
		if tensor.As[float32](boxes.Data)[i] = float32(m.Between(-1, span)); m.OneIn(40) {
			tensor.As[float32](boxes.Data)[i] = random.Pick(m, tensor.As[float32](odd.Data)...)
		}
	}
	return boxes
}

func TestSuppression(t *testing.T) {
	property(t, 200, func(m *random.Model) string {
		images, classes, count := m.Between(1, 2), m.Between(1, 3), m.Between(1, random.Pick(m, 5, 40, 700))
		scores := anyFloats(m, images*classes*count)
		scores.Shape = []int{images, classes, count}
		setting := func(values ...float32) string { return m.Constant(tensor.Of([]float32{random.Pick(m, values...)}, 1)) }
		inputs := []string{m.Feed(crowd(m, images, count)), m.Feed(scores), m.Ints(random.Pick(m, 1, m.Between(1, count), 1<<40)), setting(0, 0.25, 0.5, 0.9, 1), setting(-1, 0, 2, 1e38)}
		return m.Op("NonMaxSuppression", attributes{"center_point_box": m.IntN(2)}, inputs[:m.Between(4, 5)]...)
	})
}

func TestCompress(t *testing.T) {
	property(t, 60, func(m *random.Model) string {
		x := orderable(m, random.Pick(m, tensor.Float32, tensor.Int8, tensor.Int16, tensor.Int64))
		axis := m.IntN(3)
		condition := tensor.New(tensor.Bool, m.Between(1, x.Shape[axis]))
		for i := range condition.Data {
			condition.Data[i] = byte(m.IntN(2))
		}
		return m.Op("Compress", attributes{"axis": axis}, m.Feed(x), m.Feed(condition))
	})
}

func TestNonZero(t *testing.T) {
	property(t, 60, func(m *random.Model) string {
		x, rarity := orderable(m, random.Pick(m, tensor.Float32, tensor.Uint8, tensor.Int32, tensor.Int64)), random.Pick(m, 1, 2, 50)
		for i := range x.Count() {
			if !m.OneIn(rarity) {
				x.Type.SetCode(x.Data, i, 0)
			}
		}
		return m.Op("NonZero", nil, m.Feed(x))
	})
}

func TestATimeLimitStopsASuppression(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		const count = 400_000
		points, scores := m.Feed(tensor.New(tensor.Float32, 1, count, 4)), m.Feed(tensor.New(tensor.Float32, 1, 1, count))
		m.Output(tensor.Int64, m.Op("NonMaxSuppression", nil, points, scores, m.Ints(count)))
		session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
		session.SetTimeLimit(100 * time.Millisecond)
		var failure *fault.Error
		if _, err := session.Run(m.Feeds); !errors.As(err, &failure) || failure.Code != fault.TimedOut {
			t.Errorf("the run gave %v; expected it to time out", err)
		}
	})
}
